"""Python hosts the VM of $JAVA_HOME through JPype."""
import gc
import os
import subprocess
from concurrent.futures import ThreadPoolExecutor

import jpype
import jpype.imports

jpype.startJVM("-Xmx200m", "--enable-native-access=ALL-UNNAMED")

from java.lang import Integer, NumberFormatException, Runtime, StringBuilder, System, Thread
from java.math import BigInteger
from java.util import ArrayList, Collections, Comparator
from java.util.concurrent import Callable, Executors

print("its own home:", os.path.samefile(str(System.getProperty("java.home")), os.environ["JAVA_HOME"]))
print(ascii(str(StringBuilder("né \U0001F600").reverse())), BigInteger("2").pow(200))

try:
    Integer.parseInt("twelve")
except NumberFormatException as e:
    print("caught", e.getMessage())


@jpype.JImplements(Comparator)
class ByLength:
    @jpype.JOverride
    def compare(self, a, b):
        return len(a) - len(b)

    @jpype.JOverride
    def equals(self, other):
        return False


words = ArrayList(["ccc", "a", "dddd", "bb"])
Collections.sort(words, ByLength())
print(words, words.stream().map(lambda word: len(word) ** 2).toList())

numbers = jpype.JInt[:](range(100_000))
print(memoryview(numbers).nbytes, sum(numbers), list(numbers[5:8]))
shared = bytearray(4)
jpype.nio.convertToDirectBuffer(shared).putInt(0x01020304)
print(shared)


def churn(seed):
    total = sum(int(StringBuilder(f"{seed}{i}").length()) for i in range(5000))
    gc.collect()
    System.gc()
    return total


with ThreadPoolExecutor(4) as python_threads:
    print(list(python_threads.map(churn, range(8))))
java_threads = Executors.newFixedThreadPool(4)
print([int(f.get()) for f in [java_threads.submit(Callable @ (lambda n=n: churn(n))) for n in range(8, 12)]])
java_threads.shutdown()

print("child:", subprocess.run(["sh", "-c", "exit 3"]).returncode)
Runtime.getRuntime().addShutdownHook(Thread(lambda: print("shutdown hook")))
jpype.shutdownJVM()
print("Python goes on")
