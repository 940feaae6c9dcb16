// Arguments: a learner's class, the number of folds, and ARFF files. With 0 folds it times a fit to
// all rows; with 1 it fits, times and tests fold 0 of five. Prints accuracy, seconds and conditions.
import java.io.FileReader;
import weka.classifiers.Classifier;
import weka.core.Instances;

public class Weka {
    public static void main(String[] words) throws Exception {
        int folds = Integer.parseInt(words[1]);
        // Small tables go round three times, so that the JVM is warm for those that count.
        for (int round = folds == 0 ? 3 : 1; round > 0; round--)
            for (int file = 2; file < words.length; file++) {
                Instances all = new Instances(new FileReader(words[file]));
                all.setClassIndex(all.numAttributes() - 1);
                double right = 0, tried = 0, best = Double.MAX_VALUE;
                Classifier model = null;
                for (int fold = 0; fold < (folds == 0 ? 5 : folds); fold++) {
                    Instances train = new Instances(all, 0), test = new Instances(all, 0);
                    for (int row = 0; row < all.numInstances(); row++)
                        (folds > 0 && row % 5 == fold ? test : train).add(all.instance(row));
                    model = Classifier.forName(words[0], null);
                    long started = System.nanoTime();
                    model.buildClassifier(train);
                    best = Math.min(best, (System.nanoTime() - started) / 1e9);
                    for (int row = 0; row < test.numInstances(); row++, tried++)
                        if (model.classifyInstance(test.instance(row)) == test.instance(row).classValue())
                            right++;
                }
                int conditions = model.toString().split("\\bx\\d+ ").length - 1;
                if (round == 1) System.out.println(100 * right / tried + " " + best + " " + conditions);
            }
    }
}
