"""One module a verb: the one door for every front."""
