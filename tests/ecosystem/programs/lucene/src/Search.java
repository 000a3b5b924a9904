import java.io.IOException;
import java.nio.file.Path;
import java.util.Random;
import org.apache.lucene.analysis.Analyzer;
import org.apache.lucene.analysis.en.EnglishAnalyzer;
import org.apache.lucene.document.*;
import org.apache.lucene.index.*;
import org.apache.lucene.queryparser.classic.QueryParser;
import org.apache.lucene.search.*;
import org.apache.lucene.store.*;
import org.apache.lucene.util.BytesRef;

/** Indexes generated articles in a mapped directory, updates and merges them, and runs each kind of query. */
public class Search {
    static final int DIMENSIONS = 32;
    static final Random random = new Random(1);
    static final String[] words = new String[20_000];

    /** Low ranks are the most common, as in real text. */
    static String word() {
        return words[(int) StrictMath.pow(words.length, random.nextDouble()) - 1];
    }

    static String text(int length) {
        var text = new StringBuilder();
        for (int i = 0; i < length; i++) text.append(word()).append(i % 12 == 11 ? ". The " : " ");
        return text.toString();
    }

    /** Bytes, since a sum of floats would depend on the width of the machine's vectors. */
    static byte[] vector() {
        var vector = new byte[DIMENSIONS];
        random.nextBytes(vector);
        return vector;
    }

    static Document article(int id) {
        var d = new Document();
        d.add(new StringField("id", "a" + id, Field.Store.YES));
        d.add(new TextField("title", text(6), Field.Store.YES));
        d.add(new TextField("body", text(40 + random.nextInt(160)), Field.Store.NO));
        d.add(new KeywordField("section", new BytesRef(words[random.nextInt(30)]), Field.Store.NO));
        d.add(new LongField("day", random.nextInt(10_000), Field.Store.NO));
        if (id % 10 == 0) d.add(new KnnByteVectorField("embedding", vector()));
        return d;
    }

    static void index(Directory directory, Analyzer analyzer, int articles) throws IOException {
        // Merges on the indexing thread keep the order of documents, and so of tied hits, the same on every run.
        var config = new IndexWriterConfig(analyzer).setMaxBufferedDocs(articles / 12).setMergeScheduler(new SerialMergeScheduler());
        try (var writer = new IndexWriter(directory, config)) {
            for (int id = 0; id < articles; id++) writer.addDocument(article(id));
            for (int id = 0; id < articles; id += 17) writer.updateDocument(new Term("id", "a" + id), article(id));
            writer.deleteDocuments(LongField.newRangeQuery("day", 0, 99));
            writer.forceMerge(2);
        }
    }

    interface Queries {
        Query next() throws Exception;
    }

    static void search(IndexSearcher searcher, String kind, int count, Sort sort, Queries queries) throws Exception {
        long hits = 0, digest = 0;
        var stored = searcher.storedFields();
        for (int i = 0; i < count; i++) {
            Query query = queries.next();
            hits += searcher.count(query);
            for (ScoreDoc hit : (sort == null ? searcher.search(query, 10) : searcher.search(query, 10, sort)).scoreDocs) {
                digest = digest * 31 + stored.document(hit.doc).get("id").hashCode() + Float.floatToIntBits(hit.score);
            }
        }
        if (hits == 0) throw new AssertionError("no hits for " + kind);
        System.out.printf("%s: %d hits, digest %x%n", kind, hits, digest);
    }

    public static void main(String[] args) throws Exception {
        int articles = Integer.parseInt(args[0]), queries = articles / 50;
        String[] endings = {"", "s", "ing", "ed", "ation"};
        for (int i = 0; i < words.length; i++) {
            var word = new StringBuilder();
            for (int n = 2 + random.nextInt(3); n > 0; n--) word.append("bcdfglmnprstv".charAt(random.nextInt(13))).append("aeiou".charAt(random.nextInt(5)));
            words[i] = word + endings[i % endings.length];
        }
        try (var analyzer = new EnglishAnalyzer(); var directory = FSDirectory.open(Path.of("index"))) {
            index(directory, analyzer, articles);
            try (var reader = DirectoryReader.open(directory)) {
                System.out.println(directory.getClass().getSimpleName() + ": " + reader.numDocs() + " articles, " + reader.getSumTotalTermFreq("body") + " words");
                var searcher = new IndexSearcher(reader);
                var parser = new QueryParser("body", analyzer);
                search(searcher, "terms", queries, null, () -> parser.parse(word() + " " + word() + " title:" + word()));
                search(searcher, "conjunctions", queries, null, () -> parser.parse("+" + word() + " +" + word() + " -" + word()));
                search(searcher, "phrases", queries, null, () -> parser.parse('"' + word() + " " + word() + "\"~2"));
                search(searcher, "prefixes", queries / 4, null, () -> parser.parse(word().substring(0, 4) + "*"));
                search(searcher, "fuzzy", queries / 4, null, () -> parser.parse(word() + "~1"));
                var order = new Sort(KeywordField.newSortField("section", false, SortedSetSelector.Type.MIN), LongField.newSortField("day", true, SortedNumericSelector.Type.MIN));
                search(searcher, "sorted ranges", queries / 4, order, () -> LongField.newRangeQuery("day", random.nextInt(5000), 5000 + random.nextInt(5000)));
                search(searcher, "neighbours", queries / 4, null, () -> new KnnByteVectorQuery("embedding", vector(), 10));
            }
            try (var check = new CheckIndex(directory)) {
                System.out.println("index is sound: " + check.checkIndex().clean);
            }
        }
    }
}
