"""The frozen forms of a model: plain data that checks itself when built and needs no training library."""
