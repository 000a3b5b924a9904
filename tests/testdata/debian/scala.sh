# scala: a large compiler that is not written in Java, and its runtime reflection.
cat > Shapes.scala <<'END'
import scala.concurrent._, duration._, ExecutionContext.Implicits.global
sealed trait Shape { def area: Double }
case class Square(side: Int) extends Shape { lazy val area = side * side.toDouble }
case class Circle(radius: Int) extends Shape { def area = math.Pi * radius * radius }
object Shapes extends App {
  val shapes = (1 to 6).map(i => if (i % 2 == 0) Square(i) else Circle(i))
  println(shapes.collect { case s @ Square(n) if n > 2 => s })
  println(Await.result(Future.traverse(shapes.toList)(s => Future(s.area.round)), 1.minute))
  def size(x: { def length(): Int }) = x.length()
  println(size("structural"))
}
END
scalac -nobootcp -usejavacp -nowarn Shapes.scala
cat Shapes*.class Square*.class | sha256sum
java -cp ".:$JARS/scala-library.jar" Shapes
