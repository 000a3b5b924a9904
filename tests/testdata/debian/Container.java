import jakarta.servlet.http.*;
import java.io.*;
import java.lang.management.ManagementFactory;
import java.net.*;
import javax.management.ObjectName;
import org.apache.catalina.startup.Tomcat;

public class Container {
    public static void main(String[] args) throws Exception {
        var tomcat = new Tomcat();
        tomcat.setPort(0);
        tomcat.getConnector().setProperty("address", "127.0.0.1");
        var context = tomcat.addContext("", new File(".").getAbsolutePath());
        Tomcat.addServlet(context, "hello", new HttpServlet() {
            @Override protected void doGet(HttpServletRequest request, HttpServletResponse response) throws IOException {
                response.setCharacterEncoding("UTF-8");
                response.getWriter().print("hello " + request.getParameter("name") + " " + request.getSession().isNew());
            }
        });
        context.addServletMappingDecoded("/hello", "hello");
        tomcat.start();
        var url = URI.create("http://127.0.0.1:" + tomcat.getConnector().getLocalPort() + "/hello?name=Zo%C3%AB").toURL();
        try (var in = url.openConnection(Proxy.NO_PROXY).getInputStream()) {
            System.out.println(new String(in.readAllBytes(), "UTF-8"));
        }
        System.out.println(ManagementFactory.getPlatformMBeanServer().queryNames(new ObjectName("Tomcat:j2eeType=Servlet,*"), null));
        tomcat.stop();
        tomcat.destroy();
    }
}
