"""The CRF layer: its parameters, its queries and their derivatives, on the CPU and the GPU."""
