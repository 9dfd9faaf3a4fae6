"""What any network needs to run: devices, threads, random numbers and saved weights."""
