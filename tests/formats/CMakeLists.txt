# Tests of the image formats, on files from the libraries that usually write them.
