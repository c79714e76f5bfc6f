"""Value types and pure functions shared by all packages.

Offsets are Unicode code points, with the end exclusive.
"""
