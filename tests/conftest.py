import os

# Tests run side by side, and threads that spin for a busy core slow each other many times over.
os.environ.setdefault("OMP_NUM_THREADS", "1")
