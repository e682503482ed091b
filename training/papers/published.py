"""The figures that the two papers print, on their own data, for the columns beside ours."""

# Du, Poupart and Xu: accuracy and average F1.
TABLE_1 = {
    "Rule 1": ".546 .385",
    "Rule 2": ".513 .476",
    "Equation 1": ".624 .580",
    "Equation 2 (with LDA)": ".626 .588",
}
LABELLERS = {
    "All give the same link": ".542",
    "At least two do": ".948",
    "Fleiss' κ": ".482",
    "Each against the others": ".677 ± .020",
    "Upper bound": ".830",
}

# Kim, Cavedon and Baldwin. Their SVM-HMM stands under the name of the learner that we run in its place.
TABLE_4 = {
    ("Word", "PA"): "1+2+3/Boolean .790",
    ("Word", "NB"): "1/Boolean .673",
    ("Word", "CRF"): "1/IG .839",
    ("Lemma", "PA"): "1+2+3/IG .777",
    ("Lemma", "NB"): "1/Boolean .672",
    ("Lemma", "CRF"): "1/Boolean .862",
}

# SVM-HMM with Boolean, TF, TF·IDF and IG weights.
TABLE_5 = {
    "1": ".731 .511 .517 .766",
    "2": ".603 .530 .601 .614",
    "3": ".474 .463 .472 .482",
    "1+2": ".756 .511 .522 .777",
    "1+2+3": ".773 .511 .528 .777",
}

# CRF, SVM-HMM and NB.
TABLE_6 = {
    "BoW": ".862 .731 .672",
    "BoW+Author": ".860 .655 .649",
    "BoW+Pos": ".862 .721 .655",
    "BoW+Pos(absolute)": ".863 .631 .524",
    "BoW+Author+Pos": ".875 .700 .642",
    "BoW+Author+Pos(turn)": ".871 .651 .631",
}

# CRF, SVM-HMM and NB with gold labels, then CRF with predicted ones.
TABLE_7 = {
    "BoW": ".862 .731 .672 .862",
    "BoW+L": ".795 .435 .225 .803",
    "BoW+P": ".875 .661 .364 .876",
    "BoW+A": ".865 .633 .559 .865",
    "BoW+Pt": ".873 .603 .557 .873",
    "BoW+At": ".862 .587 .535 .851",
    "BoW+L+P": ".804 .428 .227 .808",
    "BoW+L+A": ".799 .404 .225 .804",
    "BoW+L+Pt": ".803 .413 .229 .804",
    "BoW+L+At": ".808 .408 .216 .801",
    "BoW+P+A": ".873 .631 .517 .869",
    "BoW+P+Pt": ".878 .579 .539 .875",
    "BoW+P+At": ".871 .603 .519 .867",
    "BoW+A+Pt": ".847 .594 .519 .849",
    "BoW+A+At": ".869 .594 .530 .871",
    "BoW+Pt+At": ".871 .592 .519 .867",
    "BoW+L+P+A": ".812 .419 .231 .804",
    "BoW+L+P+Pt": ".816 .423 .229 .812",
    "BoW+L+P+At": ".808 .397 .225 .806",
    "BoW+L+A+Pt": ".810 .388 .225 .810",
    "BoW+L+A+At": ".812 .415 .216 .801",
    "BoW+L+Pt+At": ".810 .375 .205 .816",
    "BoW+P+A+Pt": ".875 .602 .522 .876",
    "BoW+P+A+At": ".862 .609 .511 .864",
    "BoW+P+Pt+At": ".873 .594 .515 .867",
    "BoW+A+Pt+At": ".865 .594 .517 .864",
    "BoW+L+P+A+Pt": ".817 .410 .231 .810",
    "BoW+L+P+A+At": ".814 .411 .223 .810",
    "BoW+L+P+Pt+At": ".816 .382 .205 .806",
    "BoW+L+A+Pt+At": ".812 .406 .203 .808",
    "BoW+P+A+Pt+At": ".865 .583 .513 .865",
    "BoW+L+P+A+Pt+At": ".816 .399 .205 .803",
}

# CRF, SVM-HMM and NB. The paper does not say which labels they had.
TABLE_8 = {
    "C+L": ".956 .461 .257",
    "C+P": ".965 .637 .572",
    "C+A": ".969 .631 .542",
    "C+Pt": ".969 .574 .574",
    "C+At": ".956 .613 .533",
}
