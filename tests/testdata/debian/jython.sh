# jython: Python compiled to bytecode at run time, over jnr's native calls.
cat > script.py <<'END'
import collections, hashlib, json, os, re, threading
from java.util import TreeMap
from java.util.concurrent import Callable, Executors

class Task(Callable):
    def call(self):
        return sum(n * n for n in xrange(10000))

pool = Executors.newFixedThreadPool(2)
print [f.get() for f in pool.invokeAll([Task(), Task()])]
pool.shutdown()
print json.dumps(collections.Counter(re.findall(r'\w+', 'a rose is a rose')), sort_keys=True)
print TreeMap({'b': 2 ** 80, 'a': 1.5}), hashlib.md5('x').hexdigest(), os.stat('script.py').st_size
END
jython -Dpython.cachedir.skip=true script.py
