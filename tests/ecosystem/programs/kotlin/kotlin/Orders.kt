package orders

import kotlin.time.Duration.Companion.hours
import kotlin.time.Duration.Companion.milliseconds
import kotlinx.coroutines.*
import kotlinx.coroutines.channels.*
import kotlinx.coroutines.flow.*
import kotlinx.coroutines.sync.*

@JvmInline
value class Cents(val amount: Long) : Comparable<Cents> {
    operator fun plus(other: Cents) = Cents(amount + other.amount)
    override fun compareTo(other: Cents) = amount.compareTo(other.amount)
    override fun toString() = "${amount / 100}.${(amount % 100).toString().padStart(2, '0')}"
}

sealed interface Event {
    val customer: Int

    data class Bought(override val customer: Int, val price: Cents) : Event
    data class Returned(override val customer: Int, val price: Cents) : Event
    data class Visited(override val customer: Int) : Event
}

val Event.takings
    get() = when (this) {
        is Event.Bought -> price
        is Event.Returned -> Cents(-price.amount)
        is Event.Visited -> Cents(0)
    }

fun events() = sequence {
    for (n in generateSequence(1L) { it * 48271 % Int.MAX_VALUE }) {
        val customer = (n % 97).toInt()
        yield(
            when (n % 10) {
                0L -> Event.Returned(customer, Cents(n % 999))
                in 1..5 -> Event.Bought(customer, Cents(n % 9999))
                else -> Event.Visited(customer)
            }
        )
    }
}

inline fun <reified T : Event> Sequence<Event>.tally() = "${T::class.simpleName}: ${filterIsInstance<T>().count()}"

suspend fun fanOut(count: Int): Map<Int, Cents> = coroutineScope {
    val queue = Channel<Event>(64)
    launch {
        events().take(count).forEach { queue.send(it) }
        queue.close()
    }
    val lock = Mutex()
    val totals = sortedMapOf<Int, Cents>()
    List(8) {
        launch(Dispatchers.Default) {
            for (event in queue) lock.withLock { totals.merge(event.customer, event.takings, Cents::plus) }
        }
    }.joinAll()
    totals
}

suspend fun flows(): List<String> =
    events().take(20_000).asFlow().flowOn(Dispatchers.IO).buffer()
        .filter { it !is Event.Visited }
        .runningFold(Cents(0)) { sum, event -> sum + event.takings }
        .withIndex().filter { it.index % 3000 == 0 }
        .zip(flowOf("a", "b", "c", "d")) { (_, sum), label -> "$label=$sum" }
        .onCompletion { emit("done") }
        .toList()

suspend fun cancellation(): List<String> = buildList {
    add("timed out: ${withTimeoutOrNull(20.milliseconds) { delay(1.hours) } == null}")
    val failure = runCatching {
        coroutineScope {
            launch(start = CoroutineStart.UNDISPATCHED) {
                try {
                    awaitCancellation()
                } finally {
                    withContext(NonCancellable) { add("sibling cancelled") }
                }
            }
            async(Dispatchers.Default) { error("no stock") }
        }
    }
    add("${failure.exceptionOrNull()}")
}

val depth = DeepRecursiveFunction<Int, Long> { n -> if (n == 0) 0 else n + callRecursive(n - 1) }

fun main() = runBlocking {
    val sample by lazy { events().take(1000) }
    println(listOf(sample.tally<Event.Bought>(), sample.tally<Event.Returned>(), sample.groupingBy { it.customer % 3 }.eachCount().toSortedMap()))
    println(fanOut(100_000).entries.sortedByDescending { it.value }.take(3))
    println(flows())
    println(cancellation())
    val permits = Semaphore(1000)
    println((1..50_000L).map { async(Dispatchers.Default) { permits.withPermit { yield(); it * it } } }.awaitAll().sum())
    println(depth(200_000))
}
