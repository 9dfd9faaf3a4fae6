"""What the commands do with the models that write: pronouncers and the generating networks."""
