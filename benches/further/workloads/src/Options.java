// Stresses a random generator, Math's functions and calls through an interface; size is the number of price paths.
import java.util.SplittableRandom;

public class Options {
    interface Payoff {
        double of(double[] path);
    }

    private static double normal(SplittableRandom random) {
        return Math.sqrt(-2 * Math.log(1 - random.nextDouble())) * Math.cos(2 * Math.PI * random.nextDouble());
    }

    private static double geometricMean(double[] path) {
        double product = 1;
        for (double price : path) {
            product *= price;
        }
        return Math.pow(product, 1.0 / path.length);
    }

    public static long run(int size) {
        Payoff[] payoffs = {
            path -> Math.max(path[path.length - 1] - 100, 0),
            path -> Math.max(100 - path[path.length - 1], 0),
            path -> Math.max(geometricMean(path) - 100, 0),
            path -> Math.pow(path[path.length / 2] - path[0], 2),
        };
        SplittableRandom random = new SplittableRandom(3);
        double[] path = new double[24];
        double total = 0;
        for (int i = 0; i < size; i++) {
            double price = 100;
            for (int month = 0; month < path.length; month++) {
                price *= Math.exp(0.001 + 0.05 * normal(random));
                path[month] = price;
            }
            for (Payoff payoff : payoffs) {
                total += payoff.of(path);
            }
        }
        // Math's last bits may differ between VMs.
        return Math.round(total / size * 100);
    }

    public static void main(String[] a) {
        System.out.println(run(Integer.parseInt(a[0])));
    }
}
