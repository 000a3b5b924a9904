python3 -m pip install --quiet --target python jpype1==1.8.1
