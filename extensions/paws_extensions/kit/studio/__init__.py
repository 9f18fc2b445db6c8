"""What the extensions that make pictures, films and books share."""
