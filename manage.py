#!/usr/bin/env python
"""The same program as the installed `blindtaste` command."""

from studyapp.cli import main

if __name__ == "__main__":
    main()
