import java.util.concurrent.atomic.AtomicInteger
import scala.compiletime.{constValue, summonAll}
import scala.concurrent.{Await, Future}
import scala.concurrent.ExecutionContext.Implicits.global
import scala.concurrent.duration.Duration
import scala.deriving.Mirror
import scala.util.{Try, boundary}

enum Term:
  case Number(value: BigInt)
  case Sum(left: Term, right: Term)
  case Product(left: Term, right: Term)

extension (term: Term)
  def evaluate: BigInt = term match
    case Term.Number(value)        => value
    case Term.Sum(left, right)     => left.evaluate + right.evaluate
    case Term.Product(left, right) => left.evaluate * right.evaluate

trait Show[T]:
  def show(value: T): String

object Show:
  given Show[Int] = value => s"#$value"
  given Show[String] = value => s"'$value'"
  given [T](using element: Show[T]): Show[List[T]] = _.map(element.show).mkString("[", " ", "]")

  def product[T](name: String, fields: List[Any]): Show[T] = value =>
    val values = value.asInstanceOf[Product].productIterator
    fields.zip(values).map((field, v) => field.asInstanceOf[Show[Any]].show(v)).mkString(s"$name(", ", ", ")")

  inline def derived[T](using mirror: Mirror.ProductOf[T]): Show[T] =
    product(constValue[mirror.MirroredLabel], summonAll[Tuple.Map[mirror.MirroredElemTypes, Show]].toList)

case class Order(id: Int, customer: String, items: List[String]) derives Show

class Once:
  val runs = AtomicInteger()
  lazy val value: Int = runs.incrementAndGet()

@main def run(): Unit =
  val term = (1 to 60).foldLeft(Term.Number(1))((t, n) => Term.Sum(Term.Product(t, Term.Number(n)), Term.Number(n)))
  println(term.evaluate)
  println(summon[Show[Order]].show(Order(7, "Ada", List("tea", "ink"))))
  println(s"${Macros.power(1.5, 9)} ${Macros.fieldsOf[Order]}")

  lazy val primes: LazyList[Int] = 2 #:: LazyList.from(3, 2).filter(n => primes.takeWhile(p => p * p <= n).forall(n % _ != 0))
  println(primes.take(10000).groupMapReduce(_ % 10)(_ => 1)(_ + _).toList.sorted)

  val shared = Vector.fill(20000)(Once())
  val sums = Future.traverse((1 to 4).toList)(_ => Future(shared.map(_.value).sum))
  println(s"${Await.result(sums, Duration.Inf)} ${shared.map(_.runs.get).max}")

  println(boundary { for n <- 1 to 100000 do if n.toLong * n > 123456789 then boundary.break(n); -1 })
  println(Try(List.empty[Int].head))
