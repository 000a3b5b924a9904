import scala.quoted.*

/** Macros, which the compiler loads and runs while it compiles their callers. */
object Macros:
  inline def power(x: Double, inline n: Int): Double = ${ unroll('x, 'n) }

  private def unroll(x: Expr[Double], n: Expr[Int])(using Quotes): Expr[Double] =
    (1 to n.valueOrAbort).foldLeft('{ 1.0 })((product, _) => '{ $product * $x })

  inline def fieldsOf[T]: List[String] = ${ fields[T] }

  private def fields[T: Type](using quotes: Quotes): Expr[List[String]] =
    Expr(quotes.reflect.TypeRepr.of[T].typeSymbol.caseFields.map(_.name))
