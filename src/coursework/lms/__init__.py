"""Reading an LMS's download and grade sheet, and writing what it takes back. No database and no printing.

`system.py` is the interface, each LMS has a module that implements it, and `systems.py` lists them.
"""
