/** Start what a reader works on a page: examples, sliders and answer boxes. */
import { offerExamples } from "./offer";
import { startProblems } from "./problems";
import { startSliders } from "./sliders";

offerExamples();
startSliders();
startProblems();
