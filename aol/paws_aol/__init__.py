"""AOL, the Autonomous Operator Language: parser, checker, values and formatter."""
