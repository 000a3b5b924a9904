// variants: hmac sha512 cbc x25519 gzip logging xml forname stat mapped pipe vlock vstart timers

import java.io.*;
import java.nio.*;
import java.nio.channels.*;
import java.nio.charset.StandardCharsets;
import java.nio.file.*;
import java.security.*;
import java.util.*;
import java.util.concurrent.*;
import java.util.logging.*;
import java.util.zip.*;
import javax.crypto.*;
import javax.crypto.spec.*;
import javax.xml.stream.*;

/** What a server does around its requests. An op is 100 steps of one of the methods below, or for x25519 one. */
public class Services extends Bench {
    static final String[] NAMES = {"java.util.ArrayList", "java.time.Instant", "Services", "[Ljava.lang.String;"};

    final byte[] record = new byte[2048], sealed = new byte[4096];
    final Logger logger = Logger.getAnonymousLogger();
    final XMLInputFactory parsers = XMLInputFactory.newDefaultFactory();
    final ScheduledThreadPoolExecutor timers = new ScheduledThreadPoolExecutor(1);
    final ByteBuffer message = ByteBuffer.allocateDirect(64);
    Mac mac;
    MessageDigest digest;
    Cipher cipher;
    KeyPair pair;
    Path file;
    MappedByteBuffer mapped;
    Pipe pipe;
    Selector selector;
    String document = "", variant;
    long counted;

    @Override protected void setUp(String variant) throws Exception {
        this.variant = variant;
        Rng rng = new Rng(44);
        for (int i = 0; i < 20; i++) document += "<line id=\"" + i + "\">" + rng.word() + " &amp; " + rng.word() + "</line>";
        document = "<order>" + document + "</order>";
        System.arraycopy(document.getBytes(StandardCharsets.US_ASCII), 0, record, 0, document.length());
        (mac = Mac.getInstance("HmacSHA256")).init(new SecretKeySpec(record, 0, 32, "HmacSHA256"));
        digest = MessageDigest.getInstance("SHA-512");
        (cipher = Cipher.getInstance("AES/CBC/NoPadding")).init(Cipher.DECRYPT_MODE, new SecretKeySpec(record, 0, 16, "AES"), new IvParameterSpec(record, 0, 16));
        pair = KeyPairGenerator.getInstance("X25519").generateKeyPair();
        logger.setUseParentHandlers(false);
        logger.addHandler(new StreamHandler() {
            @Override public void publish(LogRecord entry) { counted = entry.getSourceMethodName().length(); }
        });
        Files.write(file = Files.createTempFile(Path.of("."), "records", ".bin"), Arrays.copyOf(record, 1 << 16));
        try (FileChannel channel = FileChannel.open(file)) {
            mapped = channel.map(FileChannel.MapMode.READ_ONLY, 0, channel.size());
        }
        (pipe = Pipe.open()).source().configureBlocking(false).register(selector = Selector.open(), SelectionKey.OP_READ);
        timers.setRemoveOnCancelPolicy(true);
    }

    @Override protected void tearDown() throws IOException {
        Files.delete(file);
        timers.shutdownNow();
    }

    long step(int i) throws Exception {
        return switch (variant) {
            case "hmac" -> mac.doFinal(Arrays.copyOf(record, 100 + i))[3];
            case "sha512" -> digest.digest(record)[i % 64];
            case "cbc" -> cipher.doFinal(record, 0, record.length, sealed) + sealed[i];
            case "x25519" -> i == 0 ? agree() : 0;
            case "gzip" -> i % 10 == 0 ? gzip() : 0;
            case "logging" -> log(i);
            case "xml" -> i % 10 == 0 ? parse() : 0;
            case "forname" -> Class.forName(NAMES[i % NAMES.length]).getName().length();
            case "stat" -> Files.size(file) + (file.toFile().exists() ? 1 : 0);
            case "mapped" -> mapped(i);
            case "pipe" -> pipe.sink().write(message.clear()) + selector.selectNow(key -> {}) + pipe.source().read(message.clear());
            case "vlock" -> i == 0 ? onVirtualThreads(8, this::takeTurns) : 0;
            case "vstart" -> i == 0 ? onVirtualThreads(1000, () -> {}) : 0;
            case "timers" -> timers.schedule(() -> {}, 60 + i, TimeUnit.SECONDS).cancel(false) ? 1 : 0;
            default -> throw new IllegalArgumentException(variant);
        };
    }

    long agree() throws GeneralSecurityException {
        KeyAgreement agreement = KeyAgreement.getInstance("X25519");
        agreement.init(pair.getPrivate());
        agreement.doPhase(pair.getPublic(), true);
        return agreement.generateSecret().length;
    }

    long gzip() throws IOException {
        ByteArrayOutputStream packed = new ByteArrayOutputStream();
        try (OutputStream out = new GZIPOutputStream(packed)) {
            out.write(record);
        }
        try (InputStream in = new GZIPInputStream(new ByteArrayInputStream(packed.toByteArray()))) {
            return Arrays.hashCode(in.readAllBytes());
        }
    }

    long log(int i) {
        logger.log(Level.INFO, "request {0}", i);
        return counted;
    }

    long parse() throws XMLStreamException {
        long sum = 0;
        for (XMLStreamReader reader = parsers.createXMLStreamReader(new StringReader(document)); reader.hasNext(); ) {
            sum += reader.next() == XMLStreamConstants.CHARACTERS ? reader.getTextLength() : 1;
        }
        return sum;
    }

    long mapped(int i) {
        long sum = 0;
        for (int at = i; at < i + 1024; at += 12) sum += mapped.getLong(at) ^ mapped.getInt(at + 8);
        return sum;
    }

    void takeTurns() {
        for (int i = 0; i < 200; i++) {
            synchronized (this) {
                counted++;
                if (i % 8 == 0) Thread.yield();
            }
        }
    }

    long onVirtualThreads(int count, Runnable task) throws InterruptedException {
        counted = 0;
        Thread[] threads = new Thread[count];
        Arrays.setAll(threads, i -> Thread.startVirtualThread(task));
        for (Thread thread : threads) thread.join();
        return counted;
    }

    @Override protected long iteration() throws Exception {
        long hash = 0;
        for (int i = 0; i < 100; i++) hash = mix(hash, step(i));
        return hash;
    }

    public static void main(String[] args) throws Throwable { new Services().run(args); }
}
