// flags: -Djava.rmi.server.hostname=127.0.0.1 -Dsun.rmi.dgc.server.gcInterval=200
// stress: 20000
import java.io.IOException;
import java.lang.ref.WeakReference;
import java.net.*;
import java.rmi.*;
import java.rmi.server.UnicastRemoteObject;

/** RMI over loopback, whose distributed collector asks for a collection when the last is too old. */
public class RemoteCalls {
    public interface Greeter extends Remote { String greet(String name) throws RemoteException; }

    static ServerSocket listen(int port) throws IOException { return new ServerSocket(port, 0, InetAddress.getLoopbackAddress()); }

    public static void main(String[] args) throws Exception {
        Greeter server = name -> "hello " + name;
        System.out.println(((Greeter) UnicastRemoteObject.exportObject(server, 0, null, RemoteCalls::listen)).greet("Zoë"));
        for (var garbage = new WeakReference<>(new Object()); garbage.get() != null; ) Thread.sleep(10);
        System.out.println("unexported " + UnicastRemoteObject.unexportObject(server, true));
    }
}
