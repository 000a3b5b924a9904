# groovy: a dynamic language, with call sites and proxies made at run time.
cat > script.groovy <<'END'
class Account { String owner; BigDecimal balance = 0; def methodMissing(String name, args) { "no $name$args" } }
def accounts = (1..5).collect { new Account(owner: "o$it", balance: it * 1.5) }
println accounts.findAll { it.balance > 3 }*.owner
println accounts[0].close(1, 2)
def fib
fib = { n -> n < 2 ? n : fib(n - 1) + fib(n - 2) }.memoize()
println fib(80G)
println groovy.json.JsonOutput.toJson([total: accounts.sum { it.balance }])
println Eval.me('[3, 1, 2].sort()')
END
java -cp "$JARS/groovy-all.jar:$JARS/asm-all.jar:$JARS/antlr.jar:$JARS/commons-cli.jar" groovy.ui.GroovyMain script.groovy
