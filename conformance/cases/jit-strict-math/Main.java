import java.util.List;
import java.util.function.DoubleBinaryOperator;

/** StrictMath gives the same bits in hot loops as in cold code, whether the JDK has it in C or in Java. */
public class Main {
    public static void main(String[] args) {
        List<DoubleBinaryOperator> functions = List.of(
            (x, y) -> StrictMath.sin(x) + StrictMath.cos(y), (x, y) -> StrictMath.atan(x) * StrictMath.log1p(y),
            (x, y) -> StrictMath.atan2(x, y), (x, y) -> StrictMath.IEEEremainder(x, y), (x, y) -> Math.tanh(x / y));
        for (DoubleBinaryOperator function : functions) {
            long hash = 0;
            for (int i = 1; i < 100_000; i++) {
                hash = hash * 31 + Double.doubleToLongBits(function.applyAsDouble(i * 0.37 - 900, 1e4 / i));
            }
            System.out.println(hash);
        }
    }
}
