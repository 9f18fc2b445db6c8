"""PDF, Word, PowerPoint, Excel and HTML files, as Markdown or as pictures."""
