import java.nio.file.Paths;
import java.util.Random;
import org.apache.lucene.analysis.standard.StandardAnalyzer;
import org.apache.lucene.document.*;
import org.apache.lucene.index.*;
import org.apache.lucene.search.*;
import org.apache.lucene.store.MMapDirectory;
import org.apache.lucene.util.RamUsageEstimator;

public class Lucene {
    public static void main(String[] args) throws Exception {
        var directory = new MMapDirectory(Paths.get("index"));
        var random = new Random(1);
        try (var writer = new IndexWriter(directory, new IndexWriterConfig(new StandardAnalyzer()).setMaxBufferedDocs(500))) {
            for (int i = 0; i < 20_000; i++) {
                var text = new StringBuilder();
                for (int word = 0; word < 20; word++) text.append(Integer.toString(random.nextInt(5000), 26)).append(' ');
                var document = new Document();
                document.add(new TextField("text", text.toString(), Field.Store.NO));
                document.add(new IntPoint("number", i));
                writer.addDocument(document);
            }
        }
        try (var reader = DirectoryReader.open(directory)) {
            var searcher = new IndexSearcher(reader);
            System.out.println(searcher.count(new TermQuery(new Term("text", "abc".substring(1)))));
            System.out.println(searcher.count(new WildcardQuery(new Term("text", "1?f"))));
            System.out.println(searcher.count(IntPoint.newRangeQuery("number", 100, 4000)));
        }
        System.out.println(RamUsageEstimator.COMPRESSED_REFS_ENABLED + " " + RamUsageEstimator.NUM_BYTES_OBJECT_ALIGNMENT);
    }
}
