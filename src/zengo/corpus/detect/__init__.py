"""Every guess that is made about a file. The formats ask here, and then only parse.

A guess rests on evidence in the head of the file. Where that is weak, the file is refused with
the name of an option that settles the matter.
"""
