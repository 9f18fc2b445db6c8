"""Paths and file records, under the import that the manual gives to writers of extensions."""

from paws_common.places import FileRecord, Places, file_record, replacing, write_atomically

__all__ = ["FileRecord", "Places", "file_record", "replacing", "write_atomically"]
