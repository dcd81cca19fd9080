"""One module or package for each screen. Every one here is imported, which registers its pages."""
