// Stresses BigInteger's powers, divisions and digits, and BigDecimal's arithmetic; size is the number of rounds.
import java.math.BigDecimal;
import java.math.BigInteger;
import java.math.MathContext;

public class BigNumbers {
    public static long run(int size) {
        BigInteger modulus = BigInteger.ONE.shiftLeft(1024).subtract(BigInteger.valueOf(105));
        BigInteger value = BigInteger.valueOf(7);
        BigDecimal total = BigDecimal.ONE;
        long checksum = 0;
        for (int n = 0; n < size; n++) {
            value = value.modPow(BigInteger.valueOf(65_537L * 65_537 + n), modulus);
            checksum += value.pow(3).divide(modulus).toString().hashCode();
            for (int i = 1; i < 40; i++) {
                total = total.add(BigDecimal.valueOf(n, 2).divide(BigDecimal.valueOf(i), MathContext.DECIMAL128));
            }
        }
        return checksum * 31 + total.longValue();
    }

    public static void main(String[] a) {
        System.out.println(run(Integer.parseInt(a[0])));
    }
}
