"""The HTML page of `zengo eval --report`."""
