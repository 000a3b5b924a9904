"""Python hosts the VM of $JAVA_HOME through pyjnius, and exits without destroying it."""
import os
from concurrent.futures import ThreadPoolExecutor

import jnius_config

jnius_config.add_options("-Xmx200m", "-Dgreeting=hello")

from jnius import JavaException, PythonJavaClass, autoclass, java_method

System, Long = autoclass("java.lang.System"), autoclass("java.lang.Long")
print("its own home:", os.path.samefile(System.getProperty("java.home"), os.environ["JAVA_HOME"]))
print(System.getProperty("greeting"), autoclass("java.math.BigInteger")("2").pow(200).toString())
print(list(autoclass("java.security.MessageDigest").getInstance("SHA-256").digest(b"abc"))[:6])

try:
    autoclass("java.lang.Integer").parseInt("twelve")
except JavaException as e:
    print("caught", e.classname, e.innermessage)


class ByLength(PythonJavaClass):
    __javainterfaces__ = ["java/util/Comparator"]

    @java_method("(Ljava/lang/Object;Ljava/lang/Object;)I")
    def compare(self, a, b):
        return len(a) - len(b)


words, order = autoclass("java.util.ArrayList")(), ByLength()
for word in "ccc", "a", "dddd", "bb":
    words.add(word)
autoclass("java.util.Collections").sort(words, order)
print(words.toString())


def churn(seed):
    total = sum(len(Long.toBinaryString(seed * i)) for i in range(3000))
    System.gc()
    return total


with ThreadPoolExecutor(4) as threads:
    print(list(threads.map(churn, range(8, 14))))
