import io.netty.bootstrap.Bootstrap;
import io.netty.bootstrap.ServerBootstrap;
import io.netty.buffer.*;
import io.netty.channel.*;
import io.netty.channel.epoll.*;
import io.netty.channel.socket.DatagramPacket;
import io.netty.channel.unix.DomainSocketAddress;
import io.netty.handler.codec.*;
import io.netty.handler.codec.compression.*;
import io.netty.handler.codec.http.*;
import io.netty.handler.timeout.ReadTimeoutHandler;
import io.netty.util.internal.PlatformDependent;
import java.net.*;
import java.nio.charset.StandardCharsets;
import java.nio.file.*;
import java.security.MessageDigest;
import java.util.*;
import java.util.concurrent.*;
import java.util.function.Consumer;
import java.util.function.Supplier;
import java.util.zip.CRC32C;

/** Netty's native epoll transport: TCP, a Unix socket, UDP, sendfile and its timers. */
public class Transports {
    static final InetSocketAddress ANY_PORT = new InetSocketAddress(InetAddress.getLoopbackAddress(), 0);
    static EventLoopGroup loops;

    public static void main(String[] args) throws Exception {
        Epoll.ensureAvailability();
        System.out.println("direct buffers preferred: " + PlatformDependent.directBufferPreferred());
        loops = new MultiThreadIoEventLoopGroup(3, EpollIoHandler.newFactory());
        try {
            echo("tcp", EpollServerSocketChannel.class, EpollSocketChannel.class, ANY_PORT);
            echo("unix", EpollServerDomainSocketChannel.class, EpollDomainSocketChannel.class, new DomainSocketAddress("echo.socket"));
            sendfile();
            datagram();
            readTimeout();
        } finally {
            loops.shutdownGracefully(0, 10, TimeUnit.SECONDS).sync();
        }
    }

    /** Eight clients each send compressed frames of up to 64 KiB, and sum what comes back. */
    static void echo(String name, Class<? extends ServerChannel> listener, Class<? extends Channel> client, SocketAddress address) throws Exception {
        Supplier<List<ChannelHandler>> codecs = () -> List.of(new JdkZlibEncoder(ZlibWrapper.GZIP, 1), new JdkZlibDecoder(ZlibWrapper.GZIP, 0),
                new LengthFieldBasedFrameDecoder(1 << 20, 0, 4, 0, 4), new LengthFieldPrepender(4));
        Channel server = listen(listener, address, pipeline -> {
            codecs.get().forEach(pipeline::addLast);
            pipeline.addLast(new ChannelInboundHandlerAdapter() {
                @Override public void channelRead(ChannelHandlerContext context, Object frame) {
                    context.writeAndFlush(frame);
                }
            });
        });
        int frames = 100;
        var sums = new ArrayList<CompletableFuture<String>>();
        for (int i = 0; i < 8; i++) {
            var sum = new CompletableFuture<String>();
            sums.add(sum);
            CRC32C sent = new CRC32C(), received = new CRC32C();
            Channel channel = connect(client, server, pipeline -> {
                codecs.get().forEach(pipeline::addLast);
                pipeline.addLast(new Reader<ByteBuf>(ByteBuf.class, sum) {
                    int count;

                    @Override protected void channelRead0(ChannelHandlerContext context, ByteBuf frame) {
                        received.update(frame.nioBuffer());
                        if (++count == frames) {
                            sum.complete(Long.toHexString(received.getValue()));
                            context.close();
                        }
                    }
                });
            });
            var random = new Random(i);
            for (int j = 0; j < frames; j++) {
                ByteBuf frame = channel.alloc().directBuffer();
                for (int words = 1 + random.nextInt(8192); words > 0; words--) {
                    frame.writeLong(random.nextInt(1000));
                }
                sent.update(frame.nioBuffer());
                channel.writeAndFlush(frame);
            }
            sums.set(i, sum.thenApply(s -> s + (s.equals(Long.toHexString(sent.getValue())) ? "" : " is not what was sent")));
        }
        System.out.println(name + ": " + sums.stream().map(CompletableFuture::join).toList());
        server.close().sync();
    }

    static void sendfile() throws Exception {
        byte[] content = new byte[8 << 20];
        new Random(1).nextBytes(content);
        Path file = Files.write(Path.of("content"), content);
        var body = new CompletableFuture<byte[]>();
        Channel server = listen(EpollServerSocketChannel.class, ANY_PORT, pipeline -> pipeline.addLast(new HttpServerCodec(),
                new Reader<HttpRequest>(HttpRequest.class, body) {
                    @Override protected void channelRead0(ChannelHandlerContext context, HttpRequest request) {
                        var response = new DefaultHttpResponse(HttpVersion.HTTP_1_1, HttpResponseStatus.OK);
                        HttpUtil.setContentLength(response, content.length);
                        context.write(response);
                        context.write(new DefaultFileRegion(file.toFile(), 0, content.length));
                        context.writeAndFlush(LastHttpContent.EMPTY_LAST_CONTENT);
                    }
                }));
        Channel client = connect(EpollSocketChannel.class, server, pipeline -> pipeline.addLast(new HttpClientCodec(), new HttpObjectAggregator(content.length),
                new Reader<FullHttpResponse>(FullHttpResponse.class, body) {
                    @Override protected void channelRead0(ChannelHandlerContext context, FullHttpResponse response) {
                        body.complete(ByteBufUtil.getBytes(response.content()));
                    }
                }));
        client.writeAndFlush(new DefaultFullHttpRequest(HttpVersion.HTTP_1_1, HttpMethod.GET, "/content"));
        System.out.println("sendfile: " + Arrays.equals(content, body.get()) + " " + HexFormat.of().formatHex(MessageDigest.getInstance("SHA-256").digest(body.get())));
        System.out.println("TCP_INFO has a segment size: " + (((EpollSocketChannel) client).tcpInfo().sndMss() > 0));
        client.close().sync();
        server.close().sync();
    }

    static void datagram() throws Exception {
        var text = new CompletableFuture<String>();
        Channel channel = new Bootstrap().group(loops).channel(EpollDatagramChannel.class).handler(new Reader<DatagramPacket>(DatagramPacket.class, text) {
            @Override protected void channelRead0(ChannelHandlerContext context, DatagramPacket packet) {
                text.complete(packet.content().toString(StandardCharsets.UTF_8) + ", from itself: " + packet.sender().equals(packet.recipient()));
            }
        }).bind(ANY_PORT).sync().channel();
        channel.writeAndFlush(new DatagramPacket(Unpooled.copiedBuffer("one datagram", StandardCharsets.UTF_8), (InetSocketAddress) channel.localAddress()));
        System.out.println("udp: " + text.get());
        channel.close().sync();
    }

    static void readTimeout() throws Exception {
        Channel silent = listen(EpollServerSocketChannel.class, ANY_PORT, pipeline -> { });
        var answer = new CompletableFuture<Object>();
        connect(EpollSocketChannel.class, silent, pipeline -> pipeline.addLast(new ReadTimeoutHandler(50, TimeUnit.MILLISECONDS), new Reader<Object>(Object.class, answer) {
            @Override protected void channelRead0(ChannelHandlerContext context, Object message) {
                answer.complete(message);
            }
        }));
        System.out.println("a silent server: " + answer.exceptionally(e -> e.getClass().getName()).get());
        silent.close().sync();
    }

    /** Fails a result when its channel does. */
    abstract static class Reader<T> extends SimpleChannelInboundHandler<T> {
        private final CompletableFuture<?> result;

        Reader(Class<T> type, CompletableFuture<?> result) {
            super(type);
            this.result = result;
        }

        @Override public void exceptionCaught(ChannelHandlerContext context, Throwable cause) {
            result.completeExceptionally(cause);
        }
    }

    static Channel listen(Class<? extends ServerChannel> type, SocketAddress address, Consumer<ChannelPipeline> handlers) throws InterruptedException {
        return new ServerBootstrap().group(loops).channel(type).childHandler(initializer(handlers)).bind(address).sync().channel();
    }

    static Channel connect(Class<? extends Channel> type, Channel server, Consumer<ChannelPipeline> handlers) throws InterruptedException {
        return new Bootstrap().group(loops).channel(type).handler(initializer(handlers)).connect(server.localAddress()).sync().channel();
    }

    static ChannelHandler initializer(Consumer<ChannelPipeline> handlers) {
        return new ChannelInitializer<>() {
            @Override protected void initChannel(Channel channel) {
                handlers.accept(channel.pipeline());
            }
        };
    }
}
