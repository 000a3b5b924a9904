import com.google.protobuf.*;
import io.grpc.*;
import io.grpc.MethodDescriptor.MethodType;
import io.grpc.health.v1.*;
import io.grpc.netty.shaded.io.grpc.netty.*;
import io.grpc.netty.shaded.io.netty.channel.epoll.Epoll;
import io.grpc.netty.shaded.io.netty.handler.ssl.OpenSsl;
import io.grpc.protobuf.ProtoUtils;
import io.grpc.protobuf.services.HealthStatusManager;
import io.grpc.stub.*;
import java.io.File;
import java.net.*;
import java.security.KeyStore;
import java.util.*;
import java.util.concurrent.*;
import java.util.function.Consumer;
import java.util.zip.CRC32;
import javax.net.ssl.*;

/** Each kind of gRPC call, over TLS from BoringSSL, whose C code calls back into Java to check the certificates. */
public class Calls {
    static final MethodDescriptor<Int64Value, Struct> DESCRIBE = method("Describe", MethodType.UNARY, Int64Value.getDefaultInstance(), Struct.getDefaultInstance());
    static final MethodDescriptor<Int64Value, Int64Value> SQUARES = method("Squares", MethodType.SERVER_STREAMING, Int64Value.getDefaultInstance(), Int64Value.getDefaultInstance());
    static final MethodDescriptor<BytesValue, Int64Value> CHECKSUM = method("Checksum", MethodType.CLIENT_STREAMING, BytesValue.getDefaultInstance(), Int64Value.getDefaultInstance());
    static final MethodDescriptor<StringValue, StringValue> REVERSE = method("Reverse", MethodType.BIDI_STREAMING, StringValue.getDefaultInstance(), StringValue.getDefaultInstance());
    static final MethodDescriptor<Empty, Empty> NEVER = method("Never", MethodType.UNARY, Empty.getDefaultInstance(), Empty.getDefaultInstance());
    static final Metadata.Key<String> REASON = Metadata.Key.of("reason", Metadata.ASCII_STRING_MARSHALLER);

    public static void main(String[] args) throws Exception {
        OpenSsl.ensureAvailability();
        Epoll.ensureAvailability();
        char[] password = args[1].toCharArray();
        var store = KeyStore.getInstance(new File(args[0]), password);
        var keys = KeyManagerFactory.getInstance("PKIX");
        keys.init(store, password);
        var trust = TrustManagerFactory.getInstance("PKIX");
        trust.init(store);

        var loopback = InetAddress.getLoopbackAddress();
        Server server = NettyServerBuilder.forAddress(new InetSocketAddress(loopback, 0), TlsServerCredentials.newBuilder()
                        .keyManager(keys.getKeyManagers()).trustManager(trust.getTrustManagers()).clientAuth(TlsServerCredentials.ClientAuth.REQUIRE).build())
                .addService(service()).addService(new HealthStatusManager().getHealthService()).build().start();
        ManagedChannel channel = NettyChannelBuilder.forAddress(new InetSocketAddress(loopback, server.getPort()), TlsChannelCredentials.newBuilder()
                .keyManager(keys.getKeyManagers()).trustManager(trust.getTrustManagers()).build()).overrideAuthority("localhost").build();
        try {
            call(channel);
        } finally {
            channel.shutdownNow();
            server.shutdownNow().awaitTermination();
        }
    }

    static void call(Channel channel) throws Exception {
        System.out.println("health: " + HealthGrpc.newBlockingStub(channel).check(HealthCheckRequest.getDefaultInstance()).getStatus());
        System.out.println("unary: " + TextFormat.printer().shortDebugString(
                ClientCalls.blockingUnaryCall(channel, DESCRIBE, CallOptions.DEFAULT, Int64Value.of(1728))));

        var roots = new ArrayList<Future<Double>>();
        try (var threads = Executors.newVirtualThreadPerTaskExecutor()) {
            for (long i = 0; i < 2000; i++) {
                var n = Int64Value.of(i);
                roots.add(threads.submit(() -> ClientCalls.blockingUnaryCall(channel, DESCRIBE, CallOptions.DEFAULT, n).getFieldsOrThrow("root").getNumberValue()));
            }
        }
        System.out.println("concurrent: " + roots.stream().mapToDouble(Future::resultNow).sum());

        long sum = 0;
        for (var squares = ClientCalls.blockingServerStreamingCall(channel, SQUARES, CallOptions.DEFAULT, Int64Value.of(20000)); squares.hasNext(); ) {
            sum = sum * 31 + squares.next().getValue();
        }
        System.out.println("server streaming: " + sum);

        var checksum = new CompletableFuture<Long>();
        var chunks = ClientCalls.asyncClientStreamingCall(channel.newCall(CHECKSUM, CallOptions.DEFAULT.withCompression("gzip")),
                observer(crc -> checksum.complete(crc.getValue()), () -> { }, checksum::completeExceptionally));
        var random = new Random(7);
        for (int i = 0; i < 40; i++) {
            byte[] chunk = new byte[random.nextInt(1 << 18)];
            random.nextBytes(chunk);
            chunks.onNext(BytesValue.of(ByteString.copyFrom(chunk)));
        }
        chunks.onCompleted();
        System.out.println("client streaming: " + checksum.get());

        var replies = new ArrayList<String>();
        var done = new CompletableFuture<List<String>>();
        var words = ClientCalls.asyncBidiStreamingCall(channel.newCall(REVERSE, CallOptions.DEFAULT),
                observer(word -> replies.add(word.getValue()), () -> done.complete(replies), done::completeExceptionally));
        List.of("stressed", "déjà", "𝄞 clef").forEach(word -> words.onNext(StringValue.of(word)));
        words.onCompleted();
        System.out.println("both ways: " + done.get().stream().map(word -> URLEncoder.encode(word, java.nio.charset.StandardCharsets.UTF_8)).toList());

        try {
            ClientCalls.blockingUnaryCall(channel, DESCRIBE, CallOptions.DEFAULT, Int64Value.of(-1));
        } catch (StatusRuntimeException e) {
            System.out.println("refused: " + e.getMessage() + ", " + e.getTrailers().get(REASON));
        }
        try {
            ClientCalls.blockingUnaryCall(channel, NEVER, CallOptions.DEFAULT.withDeadlineAfter(100, TimeUnit.MILLISECONDS), Empty.getDefaultInstance());
        } catch (StatusRuntimeException e) {
            System.out.println("unanswered: " + e.getStatus().getCode());
        }
    }

    static ServerServiceDefinition service() {
        return ServerServiceDefinition.builder("Numbers")
                .addMethod(DESCRIBE, ServerCalls.asyncUnaryCall((n, out) -> {
                    if (n.getValue() < 0) {
                        var trailers = new Metadata();
                        trailers.put(REASON, "negative");
                        out.onError(Status.INVALID_ARGUMENT.withDescription("no root of " + n.getValue()).asRuntimeException(trailers));
                        return;
                    }
                    out.onNext(Struct.newBuilder()
                            .putFields("root", Value.newBuilder().setNumberValue(Math.sqrt(n.getValue())).build())
                            .putFields("binary", Value.newBuilder().setStringValue(Long.toBinaryString(n.getValue())).build()).build());
                    out.onCompleted();
                }))
                .addMethod(SQUARES, ServerCalls.asyncServerStreamingCall((n, out) -> {
                    for (long i = 0; i < n.getValue(); i++) {
                        out.onNext(Int64Value.of(i * i));
                    }
                    out.onCompleted();
                }))
                .addMethod(CHECKSUM, ServerCalls.asyncClientStreamingCall(out -> {
                    var crc = new CRC32();
                    return observer(chunk -> crc.update(chunk.getValue().asReadOnlyByteBuffer()), () -> {
                        out.onNext(Int64Value.of(crc.getValue()));
                        out.onCompleted();
                    }, out::onError);
                }))
                .addMethod(REVERSE, ServerCalls.asyncBidiStreamingCall(out ->
                        observer(word -> out.onNext(StringValue.of(new StringBuilder(word.getValue()).reverse().toString())), out::onCompleted, out::onError)))
                .addMethod(NEVER, ServerCalls.asyncUnaryCall((request, out) -> { }))
                .build();
    }

    static <Q extends Message, R extends Message> MethodDescriptor<Q, R> method(String name, MethodType type, Q request, R response) {
        return MethodDescriptor.newBuilder(ProtoUtils.marshaller(request), ProtoUtils.marshaller(response)).setType(type).setFullMethodName("Numbers/" + name).build();
    }

    static <T> StreamObserver<T> observer(Consumer<T> next, Runnable completed, Consumer<Throwable> failed) {
        return new StreamObserver<>() {
            @Override public void onNext(T value) { next.accept(value); }
            @Override public void onCompleted() { completed.run(); }
            @Override public void onError(Throwable cause) { failed.accept(cause); }
        };
    }
}
