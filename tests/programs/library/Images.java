// flags: -Djava.awt.headless=true
// stress: 20000
import java.awt.*;
import java.awt.color.ColorSpace;
import java.awt.geom.AffineTransform;
import java.awt.image.*;
import java.io.*;
import java.util.Arrays;
import javax.imageio.ImageIO;

/** Headless AWT, through the JDK's C code for drawing, filters, colour and JPEG. */
public class Images {
    static int digest(BufferedImage image) { return Arrays.hashCode(image.getRGB(0, 0, image.getWidth(), image.getHeight(), null, 0, image.getWidth())); }

    public static void main(String[] args) throws Exception {
        var image = new BufferedImage(64, 48, BufferedImage.TYPE_INT_RGB);
        Graphics2D g = image.createGraphics();
        g.setPaint(new GradientPaint(0, 0, Color.RED, 64, 48, Color.BLUE));
        g.fillRect(0, 0, 64, 48);
        g.setColor(Color.WHITE);
        g.drawLine(0, 47, 63, 0);
        g.setRenderingHint(RenderingHints.KEY_ANTIALIASING, RenderingHints.VALUE_ANTIALIAS_ON);
        g.setComposite(AlphaComposite.SrcOver.derive(0.5f));
        g.fillOval(10, 5, 40, 30);
        g.dispose();
        System.out.println("drawn " + digest(image));
        System.out.println("turned " + digest(new AffineTransformOp(AffineTransform.getRotateInstance(0.3), AffineTransformOp.TYPE_BILINEAR).filter(image, null)));
        System.out.println("converted " + digest(new ColorConvertOp(ColorSpace.getInstance(ColorSpace.CS_GRAY), null).filter(image, null)));
        for (String format : new String[] {"png", "jpg", "gif"}) {
            var bytes = new ByteArrayOutputStream();
            ImageIO.write(image, format, bytes);
            System.out.println(format + " " + bytes.size() + " " + digest(ImageIO.read(new ByteArrayInputStream(bytes.toByteArray()))));
        }
    }
}
