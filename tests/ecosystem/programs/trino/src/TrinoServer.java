import com.google.inject.Inject;
import com.google.inject.Module;
import io.airlift.http.server.HttpServerInfo;
import io.trino.server.Server;
import java.util.List;

/** Trino's server, which also says what port the system gave it. */
public class TrinoServer extends Server {
    public static void main(String[] args) {
        new TrinoServer().start("483");
    }

    @Override
    protected Iterable<Module> getAdditionalModules() {
        return List.of(binder -> binder.requestStaticInjection(TrinoServer.class));
    }

    @Inject
    static void printPort(HttpServerInfo http) {
        System.out.println("listening on port " + http.getHttpUri().getPort());
    }
}
