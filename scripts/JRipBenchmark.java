import java.io.FileReader;
import weka.classifiers.rules.JRip;
import weka.core.Instances;
import weka.filters.Filter;
import weka.filters.unsupervised.attribute.Remove;

/** Binary relevance with Weka's JRip, for benchmark.py. Arguments: train.arff test.arff n_labels. */
public class JRipBenchmark {
    /** The features and one of the labels, which come last in the file. */
    static Instances oneLabel(Instances all, int nLabels, int label) throws Exception {
        int nFeatures = all.numAttributes() - nLabels;
        Remove keep = new Remove();
        keep.setAttributeIndices("1-" + nFeatures + "," + (nFeatures + label + 1));
        keep.setInvertSelection(true);
        keep.setInputFormat(all);
        Instances data = Filter.useFilter(all, keep);
        data.setClassIndex(nFeatures);
        return data;
    }

    public static void main(String[] arguments) throws Exception {
        Instances train = new Instances(new FileReader(arguments[0]));
        Instances test = new Instances(new FileReader(arguments[1]));
        int nLabels = Integer.parseInt(arguments[2]);
        new JRip().buildClassifier(oneLabel(train, nLabels, 0)); // Lets the JIT compiler warm up.
        long fit = 0, predict = 0, conditions = 0, tp = 0, errors = 0;
        for (int label = 0; label < nLabels; label++) {
            Instances ownTrain = oneLabel(train, nLabels, label), ownTest = oneLabel(test, nLabels, label);
            JRip model = new JRip();
            long start = System.nanoTime();
            model.buildClassifier(ownTrain);
            long fitted = System.nanoTime();
            for (int row = 0; row < ownTest.numInstances(); row++) {
                double predicted = model.classifyInstance(ownTest.instance(row));
                if (predicted != ownTest.instance(row).classValue()) errors++;
                else if (predicted == 1) tp++;
            }
            predict += System.nanoTime() - fitted;
            fit += fitted - start;
            for (Object rule : model.getRuleset().toArray()) conditions += ((weka.classifiers.rules.Rule) rule).size();
        }
        String status = new String(java.nio.file.Files.readAllBytes(java.nio.file.Paths.get("/proc/self/status")));
        double megabytes = Long.parseLong(status.split("VmHWM:")[1].trim().split("\\s")[0]) / 1024.0;
        System.out.println("{\"fit\": " + fit / 1e9 + ", \"predict\": " + predict / 1e9 + ", \"size\": " + conditions
            + ", \"megabytes\": " + megabytes + ", \"micro_f1\": " + 2.0 * tp / (2 * tp + errors) + "}");
    }
}
