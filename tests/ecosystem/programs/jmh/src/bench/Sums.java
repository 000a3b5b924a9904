package bench;

import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicLong;
import java.util.stream.IntStream;
import org.openjdk.jmh.annotations.*;
import org.openjdk.jmh.infra.Blackhole;

@State(Scope.Benchmark)
@BenchmarkMode(Mode.AverageTime)
@OutputTimeUnit(TimeUnit.NANOSECONDS)
@Warmup(iterations = 2, time = 300, timeUnit = TimeUnit.MILLISECONDS)
@Measurement(iterations = 2, time = 100, timeUnit = TimeUnit.MILLISECONDS)
@Fork(1)
public class Sums {
    int length = 1000;
    final AtomicLong counter = new AtomicLong();

    /** Only the blackhole keeps this array from being removed, so the allocation profiler shows whether that works. */
    @Benchmark
    public void consumed(Blackhole blackhole) {
        blackhole.consume(new long[] {length, length});
    }

    @Benchmark
    @BenchmarkMode(Mode.SampleTime)
    @CompilerControl(CompilerControl.Mode.DONT_INLINE)
    public int[] returned() {
        return new int[length];
    }

    @Benchmark
    @BenchmarkMode(Mode.SingleShotTime)
    @CompilerControl(CompilerControl.Mode.EXCLUDE)
    public void checked() {
        if (IntStream.range(0, length).sum() != 499500) {
            throw new AssertionError("a wrong sum");
        }
    }

    @Benchmark
    @BenchmarkMode(Mode.Throughput)
    @Threads(2)
    public long contended() {
        return counter.incrementAndGet();
    }
}
