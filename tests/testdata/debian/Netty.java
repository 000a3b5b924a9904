import io.netty.bootstrap.ServerBootstrap;
import io.netty.channel.*;
import io.netty.channel.nio.NioEventLoopGroup;
import io.netty.channel.socket.nio.NioServerSocketChannel;
import io.netty.handler.codec.http.*;
import java.net.*;
import java.net.http.HttpClient;
import java.net.http.HttpRequest.BodyPublishers;
import java.net.http.HttpResponse.BodyHandlers;
import java.util.stream.IntStream;

public class Netty {
    static class Echo extends SimpleChannelInboundHandler<FullHttpRequest> {
        @Override protected void channelRead0(ChannelHandlerContext context, FullHttpRequest request) {
            var response = new DefaultFullHttpResponse(HttpVersion.HTTP_1_1, HttpResponseStatus.OK, request.content().retain());
            HttpUtil.setContentLength(response, request.content().readableBytes());
            context.writeAndFlush(response);
        }
    }

    public static void main(String[] args) throws Exception {
        var group = new NioEventLoopGroup(2);
        Channel server = new ServerBootstrap().group(group).channel(NioServerSocketChannel.class).childHandler(new ChannelInitializer<>() {
            @Override protected void initChannel(Channel c) { c.pipeline().addLast(new HttpServerCodec(), new HttpObjectAggregator(1 << 20), new Echo()); }
        }).bind("127.0.0.1", 0).sync().channel();
        var uri = URI.create("http://127.0.0.1:" + ((InetSocketAddress) server.localAddress()).getPort());
        try (var client = HttpClient.newBuilder().version(HttpClient.Version.HTTP_1_1).proxy(HttpClient.Builder.NO_PROXY).build()) {
            var replies = IntStream.range(0, 100).mapToObj(i -> client.sendAsync(
                    java.net.http.HttpRequest.newBuilder(uri).POST(BodyPublishers.ofString("é".repeat(i * 1000))).build(), BodyHandlers.ofString())).toList();
            System.out.println(replies.stream().mapToInt(reply -> reply.join().body().length()).sum());
        }
        group.shutdownGracefully(0, 5, java.util.concurrent.TimeUnit.SECONDS).sync();
    }
}
