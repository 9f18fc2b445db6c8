"""Reading text files, under the import that the manual gives to writers of extensions."""

from paws_common.text import read_text

__all__ = ["read_text"]
