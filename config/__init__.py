import gc

# Drawing a letter makes so many objects that Python would otherwise sweep the whole heap every few letters.
gc.set_threshold(20_000, 10, 100)
