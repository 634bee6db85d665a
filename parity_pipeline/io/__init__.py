"""Files, documents and dated tables as people save them, read within limits."""
