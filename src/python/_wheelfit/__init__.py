"""The Python that the wheelfit program runs in the user's interpreter. None of it is public.

The program carries these modules inside it. base/module.h runs one, or copies one into a package
of another name, along with the modules that it imports. It finds those by their relative imports,
so each such import must fit on one line.
"""
