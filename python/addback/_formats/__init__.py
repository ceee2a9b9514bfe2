"""The file formats behind the public modules, one to a file."""
