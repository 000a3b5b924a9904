# fop, libpdfbox2-java, libsaxonhe-java: XSLT to XSL-FO, that to PDF, and the PDF back to text and an image.
cat > page.xsl <<'END'
<xsl:stylesheet version="3.0" xmlns:xsl="http://www.w3.org/1999/XSL/Transform" xmlns="http://www.w3.org/1999/XSL/Format">
  <xsl:template name="xsl:initial-template">
    <root>
      <layout-master-set><simple-page-master master-name="p"><region-body/></simple-page-master></layout-master-set>
      <page-sequence master-reference="p"><flow flow-name="xsl-region-body">
        <xsl:for-each select="1 to 12"><block><xsl:value-of select="format-integer(. * 111, 'w')"/></block></xsl:for-each>
      </flow></page-sequence>
    </root>
  </xsl:template>
</xsl:stylesheet>
END
java -cp "$JARS/Saxon-HE.jar" net.sf.saxon.Transform -it -xsl:page.xsl -o:page.fo
fop page.fo page.pdf
export CLASSPATH=$JARS/pdfbox2-tools.jar:$JARS/pdfbox2.jar:$JARS/fontbox2.jar:$JARS/commons-logging.jar
java org.apache.pdfbox.tools.ExtractText -console page.pdf
java -Duser.home=. org.apache.pdfbox.tools.PDFToImage -format png page.pdf
sha256sum page1.png
