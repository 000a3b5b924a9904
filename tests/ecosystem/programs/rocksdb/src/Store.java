import static java.nio.charset.StandardCharsets.UTF_8;

import java.nio.ByteBuffer;
import java.util.*;
import java.util.concurrent.*;
import java.util.concurrent.atomic.*;
import java.util.zip.CRC32;
import org.rocksdb.*;

/** RocksDB over JNI. Its own threads attach to the VM to call a comparator and a listener, while the heap is collected. */
public class Store {
    static final int WRITERS = 4, KEYS = 5000;

    public static void main(String[] args) throws Exception {
        RocksDB.loadLibrary();
        callbacks();
        columnFamilies();
        transactions();
    }

    static void callbacks() throws Exception {
        var flushes = new AtomicInteger();
        try (var comparatorOptions = new ComparatorOptions();
                var descending = new AbstractComparator(comparatorOptions) {
                    @Override public String name() { return "descending"; }
                    @Override public int compare(ByteBuffer a, ByteBuffer b) { return Long.compare(b.getLong(b.position()), a.getLong(a.position())); }
                };
                var listener = new AbstractEventListener(AbstractEventListener.EnabledEventCallback.ON_FLUSH_BEGIN) {
                    @Override public void onFlushBegin(RocksDB db, FlushJobInfo flush) {
                        flushes.incrementAndGet();
                        System.gc();
                    }
                };
                var options = new Options().setCreateIfMissing(true).setComparator(descending).setListeners(List.of(listener))
                        .setWriteBufferSize(1 << 20).setCompressionType(CompressionType.ZSTD_COMPRESSION)) {
            try (var db = RocksDB.open(options, "sorted")) {
                var writers = new ArrayList<Callable<Void>>();
                for (int i = 0; i < WRITERS; i++) {
                    int writer = i;
                    writers.add(() -> {
                        for (long n = writer; n < WRITERS * KEYS; n += WRITERS) {
                            db.put(key(n), ("value " + n * n).repeat(1 + (int) (n % 20)).getBytes(UTF_8));
                        }
                        return null;
                    });
                }
                try (var threads = Executors.newFixedThreadPool(WRITERS)) {
                    for (var written : threads.invokeAll(writers)) {
                        written.get();
                    }
                }
                Snapshot before = db.getSnapshot();
                db.deleteRange(key(15000), key(5000));
                db.compactRange();
                try (var then = new ReadOptions().setSnapshot(before); var now = new ReadOptions()) {
                    System.out.println("snapshot: " + scan(db.newIterator(then)));
                    System.out.println("after a range is deleted: " + scan(db.newIterator(now)));
                }
                db.releaseSnapshot(before);
                System.out.println("the listener saw flushes: " + (flushes.get() > 1));
            }
            try (var db = RocksDB.open(options, "sorted")) {
                System.out.println("reopened: " + scan(db.newIterator()));
                db.multiGetAsList(List.of(key(1), key(10000), key(19981))).forEach(value -> System.out.println("  " + text(value)));
            }
        }
        try (var options = new Options(); var db = RocksDB.open(options, "sorted")) {
            System.out.println("opened with another comparator");
        } catch (RocksDBException e) {
            System.out.println("another comparator: " + e.getStatus().getCode());
        }
    }

    /** Reads through direct buffers. */
    static String scan(RocksIterator entries) throws RocksDBException {
        try (entries) {
            var crc = new CRC32();
            var buffer = ByteBuffer.allocateDirect(1024);
            int count = 0;
            for (entries.seekToFirst(); entries.isValid(); entries.next(), count++) {
                entries.key(buffer.clear());
                crc.update(buffer);
                entries.value(buffer.clear());
                crc.update(buffer);
            }
            entries.status();
            return count + " entries, checksum " + Long.toHexString(crc.getValue());
        }
    }

    static void columnFamilies() throws RocksDBException {
        var families = new ArrayList<ColumnFamilyHandle>();
        try (var append = new StringAppendOperator('+');
                var lists = new ColumnFamilyOptions().setMergeOperator(append);
                var options = new DBOptions().setCreateIfMissing(true).setCreateMissingColumnFamilies(true);
                var db = RocksDB.open(options, "families", List.of(new ColumnFamilyDescriptor(RocksDB.DEFAULT_COLUMN_FAMILY),
                        new ColumnFamilyDescriptor(bytes("lists"), lists)), families);
                var batch = new WriteBatch();
                var synced = new WriteOptions().setSync(true)) {
            batch.put(families.get(0), bytes("k"), bytes("plain"));
            for (String item : List.of("a", "b", "c")) {
                batch.merge(families.get(1), bytes("k"), bytes(item));
            }
            db.write(synced, batch);
            for (var family : families) {
                System.out.println(text(family.getName()) + ": " + text(db.get(family, bytes("k"))));
            }
            families.forEach(ColumnFamilyHandle::close);
        }
    }

    static void transactions() throws RocksDBException {
        try (var options = new Options().setCreateIfMissing(true);
                var db = OptimisticTransactionDB.open(options, "transactions");
                var write = new WriteOptions();
                var first = db.beginTransaction(write);
                var second = db.beginTransaction(write)) {
            first.put(bytes("seat"), bytes("first"));
            second.put(bytes("seat"), bytes("second"));
            first.commit();
            try {
                second.commit();
            } catch (RocksDBException e) {
                System.out.println("conflict: " + e.getStatus().getCode());
            }
            System.out.println("seat: " + text(db.get(bytes("seat"))));
        }
    }

    static byte[] key(long n) { return ByteBuffer.allocate(Long.BYTES).putLong(n).array(); }
    static byte[] bytes(String text) { return text.getBytes(UTF_8); }
    static String text(byte[] bytes) { return bytes == null ? "none" : new String(bytes, UTF_8); }
}
