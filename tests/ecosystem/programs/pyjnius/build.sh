python3 -m pip install --quiet --target python pyjnius==1.9.0
