PYTHONPATH=$OUT/python python3 -B "$SRC/host.py"
