"""What every layer shares: compilation, vectors, strings, threads and the model file."""
