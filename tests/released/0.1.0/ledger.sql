-- A ledger as release 0.1.0 wrote it. Every later release must open it, so never regenerate it.
BEGIN TRANSACTION;
CREATE TABLE calls (
    id INTEGER PRIMARY KEY, setup INTEGER, task INTEGER, trial INTEGER, request TEXT, occurrence INTEGER,
    sent_at REAL, queue_s REAL, input_bound INTEGER, output_cap INTEGER, worst_usd REAL, price_stamp INTEGER
);
INSERT INTO "calls" VALUES(1,1,4,0,'d09f7a55a0a4d230698786a2',0,1.79890903450176978112e+09,2.66600000031758099794e-05,291,4000,0.32582,354743336);
INSERT INTO "calls" VALUES(2,2,4,0,'04f2c822162531a0f2b928a2',0,1.79890903450179934501e+09,1.50319999647763324901e-05,300,200,0.034,323159795);
INSERT INTO "calls" VALUES(3,3,4,0,'1bb5561547869babec8237c0',0,1.79890903450181293484e+09,4.60699993709567934274e-06,236,200,0.0,0);
INSERT INTO "calls" VALUES(4,4,4,0,'73ac30266427ea9c8ae1b16d',0,1.79890903450182962418e+09,1.22279998322483152151e-05,377,200,0.02931,3599344786);
INSERT INTO "calls" VALUES(5,5,4,0,'8d0c6070bfe9749849709083',0,1.79890903454112124435e+09,3.92910370001118280924e-02,349,200,0.01349,1569549039);
INSERT INTO "calls" VALUES(6,6,4,0,'ef1371d89cc685ee077415c3',0,1.79890903454115343097e+09,3.91078620000371302012e-02,244,200,0.01044,967244418);
INSERT INTO "calls" VALUES(7,2,6,0,'a0f7a965604db40566956577',0,1.79890903455094766615e+09,2.36949999816715717315e-05,295,200,0.0339,323159795);
INSERT INTO "calls" VALUES(8,2,4,0,'b4f9ecce748efce9f3a5da25',0,1798909034.56117,1.01993169998877419857e-02,476,200,0.03752,323159795);
INSERT INTO "calls" VALUES(9,3,6,0,'c3bfce2cfa7dadc9d0955a30',0,1.79890903457385540002e+09,2.28765730000759504036e-02,231,200,0.00748,0);
INSERT INTO "calls" VALUES(10,3,4,0,'8a4a4e7a68765a01762e9dad',0,1.79890903457504701618e+09,2.40634500000851403456e-02,405,200,0.00748,0);
INSERT INTO "calls" VALUES(11,4,6,0,'6f84bd944e53ccd18dbf164b',0,1.79890903457534718514e+09,2.43601269999089709017e-02,372,200,0.02916,3599344786);
INSERT INTO "calls" VALUES(12,5,6,0,'eb00839e7cb21ca6316f8f6c',0,1.79890903458387207978e+09,0.0085840700000972,344,200,0.01344,1569549039);
INSERT INTO "calls" VALUES(13,5,4,0,'e9d2dc77edd47bbcb8954e5d',0,1798909034.59855,2.31803290000698325457e-02,319,200,0.01319,1569549039);
INSERT INTO "calls" VALUES(14,5,4,0,'e9d2dc77edd47bbcb8954e5d',1,1.79890903459878444669e+09,2.34099740000601741485e-02,319,200,0.01319,1569549039);
INSERT INTO "calls" VALUES(15,6,4,0,'ef1371d89cc685ee077415c3',1,1.79890903459891152377e+09,2.35141699999985576141e-02,244,200,0.01044,967244418);
INSERT INTO "calls" VALUES(16,6,6,0,'f6e68e9cc521f973bc4100a3',0,1.79890903460779762266e+09,3.23962130000836623366e-02,239,200,0.01039,967244418);
INSERT INTO "calls" VALUES(17,6,6,0,'f6e68e9cc521f973bc4100a3',1,1.79890903462233209611e+09,4.69232880000163277145e-02,239,200,0.01039,967244418);
INSERT INTO "calls" VALUES(18,1,6,0,'18d2884545f63f16694dd045',0,1.79890903462235498427e+09,3.8245986999982051202e-02,286,4000,0.32572,354743336);
INSERT INTO "calls" VALUES(19,3,6,0,'37d8256dd8bb42934d351875',0,1.79890903462244558337e+09,2.3584991999996418599e-02,404,200,0.01012,0);
INSERT INTO "calls" VALUES(20,3,1,0,'33f3744a1322b0fd1b8d0143',0,1.7989090346304924488e+09,3.14487059999919438268e-02,249,200,0.01012,0);
INSERT INTO "calls" VALUES(21,4,1,0,'2ce764c44b207eb29f8342ba',0,1.79890903464686417582e+09,4.75741600000674225157e-02,390,200,0.0297,3599344786);
INSERT INTO "calls" VALUES(22,5,6,0,'0dd02b54ec35b03707676fec',0,1.7989090346470882893e+09,3.91745220001666893949e-02,314,200,0.01314,1569549039);
INSERT INTO "calls" VALUES(23,5,6,0,'0dd02b54ec35b03707676fec',1,1.79890903465250563621e+09,4.45867830001134279882e-02,314,200,0.01314,1569549039);
INSERT INTO "calls" VALUES(24,5,1,0,'20d19ad320ad9aafcb5e9d90',0,1.79890903466749167444e+09,4.47271430000455438857e-02,362,200,0.01362,1569549039);
INSERT INTO "calls" VALUES(25,5,4,0,'671af12f6b4eaf073dcdc6c0',0,1.79890903467151546477e+09,4.86562070000218227505e-02,378,200,0.01378,1569549039);
INSERT INTO "calls" VALUES(26,1,1,0,'7601fea30e2e032751814560',0,1.79890903467178487782e+09,2.36652769999636802822e-02,304,4000,0.32608,354743336);
INSERT INTO "calls" VALUES(27,6,1,0,'1eaef5fa0852a30167f4fbda',0,1.79890903467473077777e+09,2.64182429998527368297e-02,257,200,0.01057,967244418);
INSERT INTO "calls" VALUES(28,6,1,0,'1eaef5fa0852a30167f4fbda',1,1.79890903469112348558e+09,4.28065979999701085034e-02,257,200,0.01057,967244418);
INSERT INTO "calls" VALUES(29,3,1,0,'d3122cc28699b9767dc4beef',0,1.79890903469644021983e+09,4.38605609999740408966e-02,425,200,0.01012,0);
INSERT INTO "calls" VALUES(30,2,1,0,'01eeab1b2546f55f0efe2e98',0,1.79890903469769716264e+09,2.97842610000316199148e-02,313,200,0.03426,323159795);
INSERT INTO "calls" VALUES(31,5,6,0,'4146fb20184db87d7f588638',0,1.79890903471387267114e+09,3.88609209999231097754e-02,383,200,0.01383,1569549039);
INSERT INTO "calls" VALUES(32,4,1,0,'8d412d15ad255204c59ff323',0,1.79890903473042941098e+09,5.27025960000173654407e-02,573,200,0.03519,3599344786);
INSERT INTO "calls" VALUES(33,5,1,0,'48d15029b6d2182d357a514d',0,1.7989090347304520607e+09,3.91978509999262314522e-02,332,200,0.01332,1569549039);
INSERT INTO "calls" VALUES(34,5,1,0,'48d15029b6d2182d357a514d',1,1.79890903473046493525e+09,3.92047220000222296221e-02,332,200,0.01332,1569549039);
INSERT INTO "calls" VALUES(35,4,2,0,'3671703653e4b594675301cf',0,1.79890903475431609154e+09,5.75602929998240142595e-02,378,200,0.02934,3599344786);
INSERT INTO "calls" VALUES(36,5,2,0,'c403dcacbe6644106d3893db',0,1.79890903475592803953e+09,2.63485529999343270901e-02,350,200,0.0135,1569549039);
INSERT INTO "calls" VALUES(37,1,2,0,'907e315cb529c97884b52023',0,1.79890903475594949719e+09,2.49975040001118031796e-02,292,4000,0.32584,354743336);
INSERT INTO "calls" VALUES(38,2,1,0,'42cc734db9779ec165b1f992',0,1.79890903475597023963e+09,2.50130669999180099694e-02,455,200,0.0371,323159795);
INSERT INTO "calls" VALUES(39,6,2,0,'4c97eddfb6a55ac05267f9f8',0,1.79890903477841067317e+09,4.71075999998902261722e-02,245,200,0.01045,967244418);
INSERT INTO "calls" VALUES(40,6,2,0,'4c97eddfb6a55ac05267f9f8',1,1.79890903478427505494e+09,5.29663909999271709239e-02,245,200,0.01045,967244418);
INSERT INTO "calls" VALUES(41,2,2,0,'e61f7f477e39ebce1bf03ca9',0,1.79890903478429579733e+09,2.85865559999365359544e-02,301,200,0.03402,323159795);
INSERT INTO "calls" VALUES(42,3,2,0,'8a2fd542c2ed50b21877b325',0,1.79890903480025386813e+09,4.39346030000251630553e-02,237,200,0.01012,0);
INSERT INTO "calls" VALUES(43,5,1,0,'a64de9bac11958c8500831cd',0,1.79890903480781602858e+09,5.14356520000092132249e-02,405,200,0.01405,1569549039);
INSERT INTO "calls" VALUES(44,5,3,0,'f4d24e7c7c9c63d53c2b1937',0,1.79890903480800414078e+09,2.43260350000582548091e-02,340,200,0.0134,1569549039);
INSERT INTO "calls" VALUES(45,5,2,0,'f2228140ddee59a87ea11fe0',0,1.79890903480813121794e+09,2.34856029999264137586e-02,320,200,0.0132,1569549039);
INSERT INTO "calls" VALUES(46,5,2,0,'f2228140ddee59a87ea11fe0',1,1.79890903482291984556e+09,3.82691209999848069855e-02,320,200,0.0132,1569549039);
INSERT INTO "calls" VALUES(47,6,3,0,'a523aeb4dff1130f79042f5f',0,1.79890903483141279223e+09,4.64205079999828740255e-02,235,200,0.01035,967244418);
INSERT INTO "calls" VALUES(48,6,3,0,'a523aeb4dff1130f79042f5f',1,1.798909034831994772e+09,0.0469974350000939,235,200,0.01035,967244418);
INSERT INTO "calls" VALUES(49,1,3,0,'455716f9c3785b7801eac528',0,1.79890903483214855199e+09,3.17131130000234406907e-02,282,4000,0.32564,354743336);
INSERT INTO "calls" VALUES(50,2,3,0,'2d67572602d5b676ec42b485',0,1.79890903484575033184e+09,3.73493699999016826041e-02,291,200,0.03382,323159795);
INSERT INTO "calls" VALUES(51,3,3,0,'359eeaa2d07c025fb5acb1c8',0,1.7989090348549425602e+09,4.65216299999156035482e-02,227,200,0.01012,0);
INSERT INTO "calls" VALUES(52,3,2,0,'7cb3fa51ea15ff483fb37ec0',0,1.79890903485511755941e+09,3.21162780001031933352e-02,411,200,0.01012,0);
INSERT INTO "calls" VALUES(53,4,3,0,'852c87ceb1b6b0847e606cf1',0,1.79890903486810564996e+09,3.59981449998940661316e-02,368,200,0.02904,3599344786);
INSERT INTO "calls" VALUES(54,5,3,0,'323f30c1d33bd8b542257994',0,1.79890903487654304506e+09,4.43297719998554384801e-02,310,200,0.0131,1569549039);
INSERT INTO "calls" VALUES(55,5,3,0,'323f30c1d33bd8b542257994',1,1.79890903488073849677e+09,4.85212389999105653259e-02,310,200,0.0131,1569549039);
INSERT INTO "calls" VALUES(56,5,2,0,'3ef29e1a3b33cd1c2d4257c6',0,1.79890903488075852394e+09,3.49104209999495651572e-02,389,200,0.01389,1569549039);
INSERT INTO "calls" VALUES(57,6,5,0,'74fe322022edc5bf830a6fe4',0,1.79890903489123129849e+09,2.77700940000613627489e-02,235,200,0.01035,967244418);
INSERT INTO "calls" VALUES(58,6,5,0,'74fe322022edc5bf830a6fe4',1,1.79890903489866566663e+09,0.0351964809999572,235,200,0.01035,967244418);
INSERT INTO "calls" VALUES(59,2,3,0,'41a4df94af58909409912c3f',0,1798909034.90353,2.95656809998945391271e-02,462,200,0.03724,323159795);
INSERT INTO "calls" VALUES(60,3,3,0,'5fbe7f4e291a832bee2f135e',0,1.79890903490375280381e+09,2.27982440001142094843e-02,436,200,0.01034,0);
INSERT INTO "calls" VALUES(61,1,5,0,'aec0ea515068360b22749dd4',0,1.79890903491418242452e+09,3.32231760000922804465e-02,282,4000,0.32564,354743336);
INSERT INTO "calls" VALUES(62,2,5,0,'7cd92ac734f1c5ef82a0e0b3',0,1.79890903492100358014e+09,3.76092809999590826919e-02,291,200,0.03382,323159795);
INSERT INTO "calls" VALUES(63,3,5,0,'dd867c9ff084c3e3ddb22075',0,1.79890903492637944222e+09,2.91322699999909673351e-02,227,200,0.01034,0);
INSERT INTO "calls" VALUES(64,5,3,0,'641869ee9a3e8e2f8652450b',0,1.79890903492660164837e+09,2.26406929998574923956e-02,457,200,0.01457,1569549039);
INSERT INTO "calls" VALUES(65,4,5,0,'87e67c96a08f06393574c40b',0,1.79890903494502139088e+09,4.10560780001105740666e-02,368,200,0.02904,3599344786);
INSERT INTO "calls" VALUES(66,5,5,0,'44bf3b64b98a6d4aae2a4f47',0,1.79890903495581173897e+09,3.43480809999618941219e-02,340,200,0.0134,1569549039);
INSERT INTO "calls" VALUES(67,2,4,1,'04f2c822162531a0f2b928a2',0,1.79890903495584177974e+09,2.12506249999933061189e-02,300,200,0.034,323159795);
INSERT INTO "calls" VALUES(68,3,5,0,'59497b1a7c73c5b09b4e748a',0,1.79890903495971560483e+09,2.21671999997852253727e-03,401,200,0.01034,0);
INSERT INTO "calls" VALUES(69,3,4,1,'1bb5561547869babec8237c0',0,1.79890903496847939487e+09,9.0513000009195820894e-04,236,200,0.01034,0);
INSERT INTO "calls" VALUES(70,4,4,1,'73ac30266427ea9c8ae1b16d',0,1.79890903498444437984e+09,1.68615410000256815692e-02,377,200,0.02931,3599344786);
INSERT INTO "calls" VALUES(71,4,5,0,'b19c6fa11b6eec9d579d693b',0,1.7989090349857261181e+09,1.12617190000037226127e-02,552,200,0.03456,3599344786);
INSERT INTO "calls" VALUES(72,5,5,0,'bb6418ed3cbf337d68981057',0,1.79890903498574590687e+09,9.59300999966217204928e-04,310,200,0.0131,1569549039);
INSERT INTO "calls" VALUES(73,5,5,0,'bb6418ed3cbf337d68981057',1,1.79890903499292755126e+09,8.13215699986358231399e-03,310,200,0.0131,1569549039);
INSERT INTO "calls" VALUES(74,2,4,1,'b4f9ecce748efce9f3a5da25',0,1.7989090350097370148e+09,2.36371349999444646527e-02,476,200,0.03752,323159795);
INSERT INTO "calls" VALUES(75,5,4,1,'8d0c6070bfe9749849709083',0,1.7989090350097601414e+09,2.36524480001207848545e-02,349,200,0.01349,1569549039);
INSERT INTO "calls" VALUES(76,3,4,1,'8a4a4e7a68765a01762e9dad',0,1.79890903500977158546e+09,1.6679002000046239118e-02,405,200,0.01034,0);
INSERT INTO "calls" VALUES(77,1,4,1,'d09f7a55a0a4d230698786a2',0,1.79890903501506853106e+09,4.58836300003895303234e-03,291,4000,0.32582,354743336);
INSERT INTO "calls" VALUES(78,6,4,1,'fb39a6b8a3e53b5fe153c0bd',0,1.79890903503352451325e+09,2.26813440001478738849e-02,244,200,0.01044,967244418);
INSERT INTO "calls" VALUES(79,6,4,1,'fb39a6b8a3e53b5fe153c0bd',1,1.7989090350335462093e+09,2.2696226999869395513e-02,244,200,0.01044,967244418);
INSERT INTO "calls" VALUES(80,5,5,0,'42434fc555d6e87193869b30',0,1.7989090350335605144e+09,1.82700369998656242387e-02,383,200,0.01383,1569549039);
INSERT INTO "calls" VALUES(81,3,6,1,'c3bfce2cfa7dadc9d0955a30',0,1.79890903505857253073e+09,2.44630219999635301064e-02,231,200,0.01034,0);
INSERT INTO "calls" VALUES(82,4,6,1,'6f84bd944e53ccd18dbf164b',0,1.79890903505884337428e+09,2.46940990000439342111e-02,372,200,0.02916,3599344786);
INSERT INTO "calls" VALUES(83,5,4,1,'e9d2dc77edd47bbcb8954e5d',0,1.79890903505904054641e+09,2.48649249999743915395e-02,319,200,0.01319,1569549039);
INSERT INTO "calls" VALUES(84,5,4,1,'e9d2dc77edd47bbcb8954e5d',1,1.79890903505905580517e+09,2.48761620000550465192e-02,319,200,0.01319,1569549039);
INSERT INTO "calls" VALUES(85,5,6,1,'eb00839e7cb21ca6316f8f6c',0,1.79890903508323669436e+09,3.77251289999094296945e-02,344,200,0.01344,1569549039);
INSERT INTO "calls" VALUES(86,1,6,1,'18d2884545f63f16694dd045',0,1.79890903508355069163e+09,2.39221080000788788311e-02,286,4000,0.32572,354743336);
INSERT INTO "calls" VALUES(87,2,6,1,'a0f7a965604db40566956577',0,1.79890903508373069764e+09,0.0240836609998496,295,200,0.0339,323159795);
INSERT INTO "calls" VALUES(88,6,6,1,'4396bf1618c28ae5275f6130',0,1.79890903508374714854e+09,2.37742960000559833133e-02,239,200,0.01039,967244418);
INSERT INTO "calls" VALUES(89,6,6,1,'4396bf1618c28ae5275f6130',1,1.79890903510680484774e+09,4.68279650001477421028e-02,239,200,0.01039,967244418);
INSERT INTO "calls" VALUES(90,3,6,1,'37d8256dd8bb42934d351875',0,1.79890903510701227188e+09,2.33370839998769952217e-02,404,200,0.01034,0);
INSERT INTO "calls" VALUES(91,5,4,1,'671af12f6b4eaf073dcdc6c0',0,1.79890903510717415809e+09,2.31012900001132948091e-02,378,200,0.01378,1569549039);
INSERT INTO "calls" VALUES(92,4,1,1,'2ce764c44b207eb29f8342ba',0,1798909035.12694,4.28643299999293958535e-02,390,200,0.0297,3599344786);
INSERT INTO "calls" VALUES(93,5,6,1,'0dd02b54ec35b03707676fec',0,1.79890903513020062451e+09,2.3007974999927682802e-02,314,200,0.01314,1569549039);
INSERT INTO "calls" VALUES(94,5,6,1,'0dd02b54ec35b03707676fec',1,1.79890903513050603871e+09,2.33074049999686394585e-02,314,200,0.01314,1569549039);
INSERT INTO "calls" VALUES(95,5,1,1,'20d19ad320ad9aafcb5e9d90',0,1.79890903513051962853e+09,2.28889459999663813505e-02,362,200,0.01362,1569549039);
INSERT INTO "calls" VALUES(96,6,1,1,'fdc125bfdbf1a47f6c2735f3',0,1.7989090351498143673e+09,2.21994749999794294126e-02,257,200,0.01057,967244418);
INSERT INTO "calls" VALUES(97,6,1,1,'fdc125bfdbf1a47f6c2735f3',1,1.79890903515488457674e+09,2.72626559999480377882e-02,257,200,0.01057,967244418);
INSERT INTO "calls" VALUES(98,1,1,1,'7601fea30e2e032751814560',0,1.79890903515490961075e+09,2.41750640000191197032e-02,304,4000,0.32608,354743336);
INSERT INTO "calls" VALUES(99,2,1,1,'01eeab1b2546f55f0efe2e98',0,1.79890903515493488307e+09,2.37660790000973065616e-02,313,200,0.03426,323159795);
INSERT INTO "calls" VALUES(100,3,1,1,'33f3744a1322b0fd1b8d0143',0,1.798909035173346281e+09,0.0421731120000004,249,200,0.01034,0);
INSERT INTO "calls" VALUES(101,5,1,1,'48d15029b6d2182d357a514d',0,1.79890903517851090433e+09,2.34033930000805412419e-02,332,200,0.01332,1569549039);
INSERT INTO "calls" VALUES(102,5,1,1,'48d15029b6d2182d357a514d',1,1.7989090351787264347e+09,2.36105250000946398358e-02,332,200,0.01332,1569549039);
INSERT INTO "calls" VALUES(103,5,6,1,'4146fb20184db87d7f588638',0,1.79890903519569683071e+09,4.05670879999888711608e-02,383,200,0.01383,1569549039);
INSERT INTO "calls" VALUES(104,4,1,1,'8d412d15ad255204c59ff323',0,1.79890903520055317876e+09,4.4709658000101626385e-02,573,200,0.03519,3599344786);
INSERT INTO "calls" VALUES(105,5,2,1,'c403dcacbe6644106d3893db',0,1.79890903520211887364e+09,2.29009889999360893853e-02,350,200,0.0135,1569549039);
INSERT INTO "calls" VALUES(106,6,2,1,'0cb1853f800d2aa3e59873fc',0,1.79890903520221304891e+09,2.27214700000786251621e-02,245,200,0.01045,967244418);
INSERT INTO "calls" VALUES(107,6,2,1,'0cb1853f800d2aa3e59873fc',1,1798909035.21851,3.90142119999836722854e-02,245,200,0.01045,967244418);
INSERT INTO "calls" VALUES(108,3,1,1,'d3122cc28699b9767dc4beef',0,1.79890903522437191003e+09,2.86023099999965779716e-02,425,200,0.01034,0);
INSERT INTO "calls" VALUES(109,1,2,1,'907e315cb529c97884b52023',0,1.79890903522488284109e+09,2.40704719999484950676e-02,292,4000,0.32584,354743336);
INSERT INTO "calls" VALUES(110,5,1,1,'a64de9bac11958c8500831cd',0,1.79890903522489833833e+09,2.26027109999904496362e-02,405,200,0.01405,1569549039);
INSERT INTO "calls" VALUES(111,2,2,1,'e61f7f477e39ebce1bf03ca9',0,1.79890903524124765389e+09,2.22972280000703904079e-02,301,200,0.03402,323159795);
INSERT INTO "calls" VALUES(112,3,2,1,'8a2fd542c2ed50b21877b325',0,1.79890903524758768083e+09,2.27206530000785278389e-02,237,200,0.01078,0);
INSERT INTO "calls" VALUES(113,5,2,1,'f2228140ddee59a87ea11fe0',0,1.79890903524799466136e+09,2.29995820000112871639e-02,320,200,0.0132,1569549039);
INSERT INTO "calls" VALUES(114,5,2,1,'f2228140ddee59a87ea11fe0',1,1.79890903526381468776e+09,3.88166640000235929619e-02,320,200,0.0132,1569549039);
INSERT INTO "calls" VALUES(115,4,2,1,'3671703653e4b594675301cf',0,1.79890903526912236207e+09,2.75677450001694523962e-02,378,200,0.02934,3599344786);
INSERT INTO "calls" VALUES(116,1,3,1,'455716f9c3785b7801eac528',0,1.79890903527129840857e+09,2.30918709999059501569e-02,282,4000,0.32564,354743336);
INSERT INTO "calls" VALUES(117,6,3,1,'31a6defe951307f509563aa1',0,1.79890903527143025393e+09,2.29745640001510764705e-02,235,200,0.01035,967244418);
INSERT INTO "calls" VALUES(118,6,3,1,'31a6defe951307f509563aa1',1,1.79890903528783726696e+09,3.93397859998003696091e-02,235,200,0.01035,967244418);
INSERT INTO "calls" VALUES(119,2,2,1,'35347bf819cd6fbd83dbba42',0,1.79890903529188776015e+09,2.7919162999978652806e-02,453,200,0.03706,323159795);
INSERT INTO "calls" VALUES(120,2,3,1,'2d67572602d5b676ec42b485',0,1.79890903529377174383e+09,2.44711529999221966136e-02,291,200,0.03382,323159795);
INSERT INTO "calls" VALUES(121,3,2,1,'7cb3fa51ea15ff483fb37ec0',0,1.79890903531066298484e+09,3.91153529999428428709e-02,411,200,0.01078,0);
INSERT INTO "calls" VALUES(122,5,2,1,'3ef29e1a3b33cd1c2d4257c6',0,1.79890903531503725054e+09,2.70977729999231087276e-02,389,200,0.01389,1569549039);
INSERT INTO "calls" VALUES(123,3,3,1,'359eeaa2d07c025fb5acb1c8',0,1.79890903531663012499e+09,2.45293010000295907957e-02,227,200,0.01078,0);
INSERT INTO "calls" VALUES(124,4,3,1,'852c87ceb1b6b0847e606cf1',0,1798909035.31665,1.13262199988639622461e-03,368,200,0.02904,3599344786);
INSERT INTO "calls" VALUES(125,5,3,1,'f4d24e7c7c9c63d53c2b1937',0,1798909035.33541,1.64415250001184176653e-02,340,200,0.0134,1569549039);
INSERT INTO "calls" VALUES(126,1,5,1,'aec0ea515068360b22749dd4',0,1.79890903533964467047e+09,1.54278080001404305221e-02,282,4000,0.32564,354743336);
INSERT INTO "calls" VALUES(127,2,5,1,'7cd92ac734f1c5ef82a0e0b3',0,1.79890903534158945083e+09,1.54096250000748113961e-02,291,200,0.03382,323159795);
INSERT INTO "calls" VALUES(128,3,5,1,'dd867c9ff084c3e3ddb22075',0,1.79890903534172034265e+09,6.13658399993255443405e-03,227,200,0.01078,0);
INSERT INTO "calls" VALUES(129,4,5,1,'87e67c96a08f06393574c40b',0,1.79890903535890984534e+09,1.90988319998268707422e-02,368,200,0.02904,3599344786);
INSERT INTO "calls" VALUES(130,3,3,1,'5fbe7f4e291a832bee2f135e',0,1.79890903536527204517e+09,2.35336549999374256003e-02,436,200,0.01078,0);
INSERT INTO "calls" VALUES(131,5,5,1,'44bf3b64b98a6d4aae2a4f47',0,1.79890903536578226091e+09,1.83337080000001151347e-02,340,200,0.0134,1569549039);
INSERT INTO "calls" VALUES(132,5,3,1,'323f30c1d33bd8b542257994',0,1.79890903538163089755e+09,2.25959859999420586973e-02,310,200,0.0131,1569549039);
INSERT INTO "calls" VALUES(133,5,3,1,'323f30c1d33bd8b542257994',1,1.79890903538369703292e+09,2.46559610000076645519e-02,310,200,0.0131,1569549039);
INSERT INTO "calls" VALUES(134,3,5,1,'59497b1a7c73c5b09b4e748a',0,1.79890903538861107822e+09,2.27671180000470485538e-02,401,200,0.01078,0);
INSERT INTO "calls" VALUES(135,6,5,1,'8bb1aa6a9a84c0f3125e9f03',0,1.79890903538874721533e+09,2.26384950001374818384e-02,235,200,0.01035,967244418);
INSERT INTO "calls" VALUES(136,6,5,1,'8bb1aa6a9a84c0f3125e9f03',1,1.79890903540745377537e+09,4.13397199999963049776e-02,235,200,0.01035,967244418);
INSERT INTO "calls" VALUES(137,4,5,1,'b19c6fa11b6eec9d579d693b',0,1.79890903540755581853e+09,2.05763419999129837378e-02,552,200,0.03456,3599344786);
INSERT INTO "calls" VALUES(138,5,5,1,'bb6418ed3cbf337d68981057',0,1.79890903541407179834e+09,2.52158660000532108824e-02,310,200,0.0131,1569549039);
INSERT INTO "calls" VALUES(139,5,5,1,'bb6418ed3cbf337d68981057',1,1.7989090354143731594e+09,2.55111399999350396683e-02,310,200,0.0131,1569549039);
INSERT INTO "calls" VALUES(140,5,3,1,'641869ee9a3e8e2f8652450b',0,1.79890903543089437487e+09,2.32453969999824039405e-02,457,200,0.01457,1569549039);
INSERT INTO "calls" VALUES(141,5,5,1,'42434fc555d6e87193869b30',0,1.79890903543762087826e+09,1.39809999382123351097e-05,383,200,0.01383,1569549039);
INSERT INTO "calls" VALUES(142,2,5,0,'7cd92ac734f1c5ef82a0e0b3',0,1.7989090354974482059e+09,5.54329999431502074003e-05,291,200,0.03382,323159795);
CREATE TABLE lags (started_at REAL, calls INTEGER, lag_p95_s REAL, latency_p50_s REAL);
INSERT INTO "lags" VALUES(1.7989090345000960827e+09,141,1.70481705572456121444e-03,2.16240454465150833129e-02);
CREATE TABLE replies (
    call INTEGER PRIMARY KEY, verdict TEXT, status INTEGER, free INTEGER,
    latency_s REAL, first_token_s REAL, first_answer_s REAL,
    input_tokens INTEGER, cache_read_tokens INTEGER, cache_write_tokens INTEGER, output_tokens INTEGER,
    reasoning_tokens INTEGER, output_chars INTEGER, reported_usd REAL, cost_usd REAL, cost_source TEXT,
    body BLOB -- text, or zlib-compressed text if long
);
INSERT INTO "replies" VALUES(1,'answered',200,0,4.47222210000290942844e-02,2.40313819999755651224e-02,0.0350802709999698,15,8,0,27,5,4,NULL,0.00234,'illustrative','data: {"choices": [{"delta": {"reasoning_content": "Hm."}}]}

data: {"choices": [{"delta": {"content": "sto"}}]}

data: {"choices": [{"delta": {"content": "p"}, "finish_reason": "stop"}]}

data: {"choices": [], "usage": {"prompt_tokens": 15, "completion_tokens": 27, "total_tokens": 42, "prompt_tokens_details": {"cached_tokens": 8}, "completion_tokens_details": {"reasoning_tokens": 5}}}

data: [DONE]

');
INSERT INTO "replies" VALUES(2,'answered',200,0,2.46051350000016100239e-02,NULL,NULL,17,NULL,NULL,20,NULL,4,NULL,0.00194,'illustrative','{"choices": [{"index": 0, "message": {"role": "assistant", "content": "spot"}, "finish_reason": "stop"}], "usage": {"prompt_tokens": 17, "completion_tokens": 20, "total_tokens": 37}}');
INSERT INTO "replies" VALUES(3,'answered',200,0,2.38712709999617800349e-02,NULL,NULL,15,NULL,NULL,34,NULL,4,0.00374,0.00374,'reported','{"choices": [{"index": 0, "message": {"role": "assistant", "content": "spot"}, "finish_reason": "stop"}], "usage": {"prompt_tokens": 15, "completion_tokens": 34, "total_tokens": 49, "cost": 0.00374}}');
INSERT INTO "replies" VALUES(4,'answered',200,0,2.36187030000110098626e-02,NULL,NULL,50,NULL,NULL,41,NULL,4,NULL,0.00519,'illustrative','{"choices": [{"index": 0, "message": {"role": "assistant", "content": "stop"}, "finish_reason": "stop"}], "usage": {"prompt_tokens": 50, "completion_tokens": 41, "total_tokens": 91}}');
INSERT INTO "replies" VALUES(5,'answered',200,0,2.17451380001421057386e-02,NULL,NULL,34,NULL,NULL,25,NULL,6,NULL,0.00134,'illustrative','{"choices": [{"index": 0, "message": {"role": "assistant", "content": "Think."}, "finish_reason": "stop"}], "usage": {"prompt_tokens": 34, "completion_tokens": 25, "total_tokens": 59}}');
INSERT INTO "replies" VALUES(6,'answered',200,0,2.15706050000790128251e-02,NULL,NULL,19,NULL,NULL,32,NULL,4,NULL,0.00147,'illustrative','{"choices": [{"index": 0, "message": {"role": "assistant", "content": "stop"}, "finish_reason": "stop"}], "usage": {"prompt_tokens": 19, "completion_tokens": 32, "total_tokens": 51}}');
INSERT INTO "replies" VALUES(7,'answered',200,0,2.12600739998833887511e-02,NULL,NULL,16,NULL,NULL,48,NULL,9,NULL,0.00416,'illustrative','{"choices": [{"index": 0, "message": {"role": "assistant", "content": "In Paris."}, "finish_reason": "stop"}], "usage": {"prompt_tokens": 16, "completion_tokens": 48, "total_tokens": 64}}');
INSERT INTO "replies" VALUES(8,'answered',200,0,2.10673490000772289931e-02,NULL,NULL,46,NULL,NULL,39,NULL,4,NULL,0.00404,'illustrative','{"choices": [{"index": 0, "message": {"role": "assistant", "content": "spot"}, "finish_reason": "stop"}], "usage": {"prompt_tokens": 46, "completion_tokens": 39, "total_tokens": 85}}');
INSERT INTO "replies" VALUES(9,'answered',200,0,2.19989189999978407286e-02,NULL,NULL,15,NULL,NULL,46,NULL,8,0.00506,0.00506,'reported','{"choices": [{"index": 0, "message": {"role": "assistant", "content": "in paris"}, "finish_reason": "stop"}], "usage": {"prompt_tokens": 15, "completion_tokens": 46, "total_tokens": 61, "cost": 0.00506}}');
INSERT INTO "replies" VALUES(10,'answered',200,0,2.21989799999846582068e-02,NULL,NULL,42,NULL,NULL,30,NULL,0,0.0033,0.0033,'reported','{"choices": [{"index": 0, "message": {"role": "assistant", "content": ""}, "finish_reason": "content_filter"}], "usage": {"prompt_tokens": 42, "completion_tokens": 30, "total_tokens": 72, "cost": 0.0033}}');
INSERT INTO "replies" VALUES(11,'answered',200,0,2.15957140001137304352e-02,NULL,NULL,50,NULL,NULL,23,NULL,9,NULL,0.00357,'illustrative','{"choices": [{"index": 0, "message": {"role": "assistant", "content": "In Paris."}, "finish_reason": "stop"}], "usage": {"prompt_tokens": 50, "completion_tokens": 23, "total_tokens": 73}}');
INSERT INTO "replies" VALUES(12,'answered',200,0,2.11044959999071579659e-02,NULL,NULL,33,NULL,NULL,37,NULL,6,NULL,0.00181,'illustrative','{"choices": [{"index": 0, "message": {"role": "assistant", "content": "Think."}, "finish_reason": "stop"}], "usage": {"prompt_tokens": 33, "completion_tokens": 37, "total_tokens": 70}}');
INSERT INTO "replies" VALUES(13,'answered',200,0,2.17926899999838497024e-02,NULL,NULL,26,NULL,NULL,21,NULL,4,NULL,0.0011,'illustrative','{"choices": [{"index": 0, "message": {"role": "assistant", "content": "stop"}, "finish_reason": "stop"}], "usage": {"prompt_tokens": 26, "completion_tokens": 21, "total_tokens": 47}}');
INSERT INTO "replies" VALUES(14,'answered',200,0,2.16747520000808435725e-02,NULL,NULL,26,NULL,NULL,28,NULL,4,NULL,0.00138,'illustrative','{"choices": [{"index": 0, "message": {"role": "assistant", "content": "stop"}, "finish_reason": "stop"}], "usage": {"prompt_tokens": 26, "completion_tokens": 28, "total_tokens": 54}}');
INSERT INTO "replies" VALUES(15,'answered',200,0,2.10515349999695899896e-02,NULL,NULL,19,NULL,NULL,44,NULL,4,NULL,0.00195,'illustrative','{"choices": [{"index": 0, "message": {"role": "assistant", "content": "stop"}, "finish_reason": "stop"}], "usage": {"prompt_tokens": 19, "completion_tokens": 44, "total_tokens": 63}}');
INSERT INTO "replies" VALUES(16,'answered',200,0,2.1444956000095771742e-02,NULL,NULL,18,NULL,NULL,35,NULL,8,NULL,0.00158,'illustrative','{"choices": [{"index": 0, "message": {"role": "assistant", "content": "in paris"}, "finish_reason": "stop"}], "usage": {"prompt_tokens": 18, "completion_tokens": 35, "total_tokens": 53}}');
INSERT INTO "replies" VALUES(17,'answered',200,0,2.22799120001582195982e-02,NULL,NULL,18,NULL,NULL,42,NULL,8,NULL,0.00186,'illustrative','{"choices": [{"index": 0, "message": {"role": "assistant", "content": "in paris"}, "finish_reason": "stop"}], "usage": {"prompt_tokens": 18, "completion_tokens": 42, "total_tokens": 60}}');
INSERT INTO "replies" VALUES(18,'answered',200,0,4.28843360000428219791e-02,2.22720700000991200795e-02,3.26891590000286669237e-02,15,8,0,49,5,8,NULL,0.0041,'illustrative','data: {"choices": [{"delta": {"reasoning_content": "Hm."}}]}

data: {"choices": [{"delta": {"content": "in "}}]}

data: {"choices": [{"delta": {"content": "paris"}, "finish_reason": "stop"}]}

data: {"choices": [], "usage": {"prompt_tokens": 15, "completion_tokens": 49, "total_tokens": 64, "prompt_tokens_details": {"cached_tokens": 8}, "completion_tokens_details": {"reasoning_tokens": 5}}}

data: [DONE]

');
INSERT INTO "replies" VALUES(19,'answered',200,0,2.23995009998816385632e-02,NULL,NULL,43,NULL,NULL,26,NULL,9,0.00286,0.00286,'reported','{"choices": [{"index": 0, "message": {"role": "assistant", "content": "In Paris."}, "finish_reason": "stop"}], "usage": {"prompt_tokens": 43, "completion_tokens": 26, "total_tokens": 69, "cost": 0.00286}}');
INSERT INTO "replies" VALUES(20,'answered',200,0,2.08436030000029859365e-02,NULL,NULL,14,NULL,NULL,33,NULL,5,0.00363,0.00363,'reported','{"choices": [{"index": 0, "message": {"role": "assistant", "content": "\u7b54\u6848\uff1a41"}, "finish_reason": "stop"}], "usage": {"prompt_tokens": 14, "completion_tokens": 33, "total_tokens": 47, "cost": 0.00363}}');
INSERT INTO "replies" VALUES(21,'answered',200,0,2.197582400003739167e-02,NULL,NULL,49,NULL,NULL,40,NULL,26,NULL,0.00507,'illustrative','{"choices": [{"index": 0, "message": {"role": "assistant", "content": "```python\nprint(6 * 7)\n```"}, "finish_reason": "stop"}], "usage": {"prompt_tokens": 49, "completion_tokens": 40, "total_tokens": 89}}');
INSERT INTO "replies" VALUES(22,'answered',200,0,2.20419039999342203373e-02,NULL,NULL,25,NULL,NULL,47,NULL,9,NULL,0.00213,'illustrative','{"choices": [{"index": 0, "message": {"role": "assistant", "content": "In Paris."}, "finish_reason": "stop"}], "usage": {"prompt_tokens": 25, "completion_tokens": 47, "total_tokens": 72}}');
INSERT INTO "replies" VALUES(23,'answered',200,0,2.09362930002043867716e-02,NULL,NULL,25,NULL,NULL,24,NULL,9,NULL,0.00121,'illustrative','{"choices": [{"index": 0, "message": {"role": "assistant", "content": "In Paris."}, "finish_reason": "stop"}], "usage": {"prompt_tokens": 25, "completion_tokens": 24, "total_tokens": 49}}');
INSERT INTO "replies" VALUES(24,'answered',200,0,2.22914540001966088311e-02,NULL,NULL,32,NULL,NULL,31,NULL,6,NULL,0.00156,'illustrative','{"choices": [{"index": 0, "message": {"role": "assistant", "content": "Think."}, "finish_reason": "stop"}], "usage": {"prompt_tokens": 32, "completion_tokens": 31, "total_tokens": 63}}');
INSERT INTO "replies" VALUES(25,'answered',200,0,2.2119951000149740139e-02,NULL,NULL,40,NULL,NULL,38,NULL,4,NULL,0.00192,'illustrative','{"choices": [{"index": 0, "message": {"role": "assistant", "content": "stop"}, "finish_reason": "stop"}], "usage": {"prompt_tokens": 40, "completion_tokens": 38, "total_tokens": 78}}');
INSERT INTO "replies" VALUES(26,'answered',200,0,5.5547438999838050222e-02,2.21697949998542753746e-02,3.2023778999928254052e-02,14,8,0,45,5,5,NULL,0.00376,'illustrative','data: {"choices": [{"delta": {"reasoning_content": "Hm."}}]}

data: {"choices": [{"delta": {"content": "\u7b54\u6848\uff1a"}}]}

data: {"choices": [{"delta": {"content": "42"}, "finish_reason": "stop"}]}

data: {"choices": [], "usage": {"prompt_tokens": 14, "completion_tokens": 45, "total_tokens": 59, "prompt_tokens_details": {"cached_tokens": 8}, "completion_tokens_details": {"reasoning_tokens": 5}}}

data: [DONE]

');
INSERT INTO "replies" VALUES(27,'answered',200,0,2.14169599998967896681e-02,NULL,NULL,17,NULL,NULL,22,NULL,5,NULL,0.00105,'illustrative','{"choices": [{"index": 0, "message": {"role": "assistant", "content": "\u7b54\u6848\uff1a42"}, "finish_reason": "stop"}], "usage": {"prompt_tokens": 17, "completion_tokens": 22, "total_tokens": 39}}');
INSERT INTO "replies" VALUES(28,'answered',200,0,2.11517059999550838256e-02,NULL,NULL,17,NULL,NULL,29,NULL,5,NULL,0.00133,'illustrative','{"choices": [{"index": 0, "message": {"role": "assistant", "content": "\u7b54\u6848\uff1a42"}, "finish_reason": "stop"}], "usage": {"prompt_tokens": 17, "completion_tokens": 29, "total_tokens": 46}}');
INSERT INTO "replies" VALUES(29,'answered',200,0,3.18228679998355801217e-02,NULL,NULL,41,NULL,NULL,36,NULL,5,0.00396,0.00396,'reported','{"choices": [{"index": 0, "message": {"role": "assistant", "content": "\u7b54\u6848\uff1a42"}, "finish_reason": "stop"}], "usage": {"prompt_tokens": 41, "completion_tokens": 36, "total_tokens": 77, "cost": 0.00396}}');
INSERT INTO "replies" VALUES(30,'answered',200,0,3.12136120001014205627e-02,NULL,NULL,15,NULL,NULL,90,NULL,5,NULL,0.0129,'illustrative','{"choices": [{"index": 0, "message": {"role": "assistant", "content": "\u7b54\u6848\uff1a41"}, "finish_reason": "stop"}], "usage": {"prompt_tokens": 15, "completion_tokens": 90, "total_tokens": 105}}');
INSERT INTO "replies" VALUES(31,'answered',200,0,2.177539299987074628e-02,NULL,NULL,41,NULL,NULL,20,NULL,9,NULL,0.00121,'illustrative','{"choices": [{"index": 0, "message": {"role": "assistant", "content": "In Paris."}, "finish_reason": "stop"}], "usage": {"prompt_tokens": 41, "completion_tokens": 20, "total_tokens": 61}}');
INSERT INTO "replies" VALUES(32,'answered',200,0,2.25165459999061567941e-02,NULL,NULL,78,NULL,NULL,27,NULL,5,NULL,0.00477,'illustrative','{"choices": [{"index": 0, "message": {"role": "assistant", "content": "\u7b54\u6848\uff1a42"}, "finish_reason": "stop"}], "usage": {"prompt_tokens": 78, "completion_tokens": 27, "total_tokens": 105}}');
INSERT INTO "replies" VALUES(33,'answered',200,0,2.23605629998928634449e-02,NULL,NULL,24,NULL,NULL,34,NULL,5,NULL,0.0016,'illustrative','{"choices": [{"index": 0, "message": {"role": "assistant", "content": "\u7b54\u6848\uff1a42"}, "finish_reason": "stop"}], "usage": {"prompt_tokens": 24, "completion_tokens": 34, "total_tokens": 58}}');
INSERT INTO "replies" VALUES(34,'answered',200,0,2.22005119999266753438e-02,NULL,NULL,24,NULL,NULL,41,NULL,5,NULL,0.00188,'illustrative','{"choices": [{"index": 0, "message": {"role": "assistant", "content": "\u7b54\u6848\uff1a42"}, "finish_reason": "stop"}], "usage": {"prompt_tokens": 24, "completion_tokens": 41, "total_tokens": 65}}');
INSERT INTO "replies" VALUES(35,'answered',200,0,2.09581949998209893237e-02,NULL,NULL,51,NULL,NULL,48,NULL,0,NULL,0.00585,'illustrative','{"choices": [{"index": 0, "message": {"role": "assistant", "content": null, "refusal": "I cannot help."}, "finish_reason": "stop"}], "usage": {"prompt_tokens": 51, "completion_tokens": 48, "total_tokens": 99}}');
INSERT INTO "replies" VALUES(36,'answered',200,0,2.58940010000969778047e-02,NULL,NULL,34,NULL,NULL,25,NULL,6,NULL,0.00134,'illustrative','{"choices": [{"index": 0, "message": {"role": "assistant", "content": "Think."}, "finish_reason": "stop"}], "usage": {"prompt_tokens": 34, "completion_tokens": 25, "total_tokens": 59}}');
INSERT INTO "replies" VALUES(37,'answered',200,0,4.17607879999195574782e-02,2.57374559998879703925e-02,3.15756869999859191011e-02,16,8,0,32,5,9,NULL,0.00276,'illustrative','data: {"choices": [{"delta": {"reasoning_content": "Hm."}}]}

data: {"choices": [{"delta": {"content": "Ans"}}]}

data: {"choices": [{"delta": {"content": "wer: B"}, "finish_reason": "stop"}]}

data: {"choices": [], "usage": {"prompt_tokens": 16, "completion_tokens": 32, "total_tokens": 48, "prompt_tokens_details": {"cached_tokens": 8}, "completion_tokens_details": {"reasoning_tokens": 5}}}

data: [DONE]

');
INSERT INTO "replies" VALUES(38,'answered',200,0,2.56811409999500028789e-02,NULL,NULL,34,NULL,NULL,39,NULL,5,NULL,0.0038,'illustrative','{"choices": [{"index": 0, "message": {"role": "assistant", "content": "\u7b54\u6848\uff1a42"}, "finish_reason": "stop"}], "usage": {"prompt_tokens": 34, "completion_tokens": 39, "total_tokens": 73}}');
INSERT INTO "replies" VALUES(39,'answered',200,0,2.17379670000354963121e-02,NULL,NULL,19,NULL,NULL,46,NULL,9,NULL,0.00203,'illustrative','{"choices": [{"index": 0, "message": {"role": "assistant", "content": "Answer: B"}, "finish_reason": "stop"}], "usage": {"prompt_tokens": 19, "completion_tokens": 46, "total_tokens": 65}}');
INSERT INTO "replies" VALUES(40,'answered',200,0,2.16603199999099160777e-02,NULL,NULL,19,NULL,NULL,23,NULL,9,NULL,0.00111,'illustrative','{"choices": [{"index": 0, "message": {"role": "assistant", "content": "Answer: B"}, "finish_reason": "stop"}], "usage": {"prompt_tokens": 19, "completion_tokens": 23, "total_tokens": 42}}');
INSERT INTO "replies" VALUES(41,'answered',200,0,2.1724777999907018966e-02,NULL,NULL,17,NULL,NULL,30,NULL,9,NULL,0.00274,'illustrative','{"choices": [{"index": 0, "message": {"role": "assistant", "content": "Answer: B"}, "finish_reason": "stop"}], "usage": {"prompt_tokens": 17, "completion_tokens": 30, "total_tokens": 47}}');
INSERT INTO "replies" VALUES(42,'answered',200,0,0.0209809899999982,NULL,NULL,16,NULL,NULL,37,NULL,9,0.00407,0.00407,'reported','{"choices": [{"index": 0, "message": {"role": "assistant", "content": "Answer: A"}, "finish_reason": "stop"}], "usage": {"prompt_tokens": 16, "completion_tokens": 37, "total_tokens": 53, "cost": 0.00407}}');
INSERT INTO "replies" VALUES(43,'answered',200,0,2.16199100000267208088e-02,NULL,NULL,38,NULL,NULL,44,NULL,5,NULL,0.00214,'illustrative','{"choices": [{"index": 0, "message": {"role": "assistant", "content": "\u7b54\u6848\uff1a42"}, "finish_reason": "stop"}], "usage": {"prompt_tokens": 38, "completion_tokens": 44, "total_tokens": 82}}');
INSERT INTO "replies" VALUES(44,'answered',200,0,2.15430339999329589772e-02,NULL,NULL,32,NULL,NULL,21,NULL,6,NULL,0.00116,'illustrative','{"choices": [{"index": 0, "message": {"role": "assistant", "content": "Think."}, "finish_reason": "stop"}], "usage": {"prompt_tokens": 32, "completion_tokens": 21, "total_tokens": 53}}');
INSERT INTO "replies" VALUES(45,'answered',200,0,2.17015719999835710041e-02,NULL,NULL,26,NULL,NULL,28,NULL,9,NULL,0.00138,'illustrative','{"choices": [{"index": 0, "message": {"role": "assistant", "content": "Answer: B"}, "finish_reason": "stop"}], "usage": {"prompt_tokens": 26, "completion_tokens": 28, "total_tokens": 54}}');
INSERT INTO "replies" VALUES(46,'answered',200,0,2.13396389999616076238e-02,NULL,NULL,26,NULL,NULL,35,NULL,9,NULL,0.00166,'illustrative','{"choices": [{"index": 0, "message": {"role": "assistant", "content": "Answer: B"}, "finish_reason": "stop"}], "usage": {"prompt_tokens": 26, "completion_tokens": 35, "total_tokens": 61}}');
INSERT INTO "replies" VALUES(47,'answered',200,0,2.1389643000020441832e-02,NULL,NULL,17,NULL,NULL,42,NULL,45,NULL,0.00185,'illustrative','{"choices": [{"index": 0, "message": {"role": "assistant", "content": "```python\ndef double(x):\n    return 2 * x\n```"}, "finish_reason": "stop"}], "usage": {"prompt_tokens": 17, "completion_tokens": 42, "total_tokens": 59}}');
INSERT INTO "replies" VALUES(48,'answered',200,0,2.12942300001941475784e-02,NULL,NULL,17,NULL,NULL,49,NULL,45,NULL,0.00213,'illustrative','{"choices": [{"index": 0, "message": {"role": "assistant", "content": "```python\ndef double(x):\n    return 2 * x\n```"}, "finish_reason": "stop"}], "usage": {"prompt_tokens": 17, "completion_tokens": 49, "total_tokens": 66}}');
INSERT INTO "replies" VALUES(49,'answered',200,0,4.25935640000716375652e-02,2.13428140000360144767e-02,3.18369839999377290951e-02,14,8,0,26,5,45,NULL,0.00224,'illustrative','data: {"choices": [{"delta": {"reasoning_content": "Hm."}}]}

data: {"choices": [{"delta": {"content": "```"}}]}

data: {"choices": [{"delta": {"content": "python\ndef double(x):\n    return 2 * x\n```"}, "finish_reason": "stop"}]}

data: {"choices": [], "usage": {"prompt_tokens": 14, "completion_tokens": 26, "total_tokens": 40, "prompt_tokens_details": {"cached_tokens": 8}, "completion_tokens_details": {"reasoning_tokens": 5}}}

data: [DONE]

');
INSERT INTO "replies" VALUES(50,'answered',200,0,2.08965179999722749926e-02,NULL,NULL,15,NULL,NULL,90,NULL,41,NULL,0.0129,'illustrative','{"choices": [{"index": 0, "message": {"role": "assistant", "content": "```python\ndef double(x):\n    return x\n```"}, "finish_reason": "stop"}], "usage": {"prompt_tokens": 15, "completion_tokens": 90, "total_tokens": 105}}');
INSERT INTO "replies" VALUES(51,'answered',200,0,2.17645830000492424005e-02,NULL,NULL,14,NULL,NULL,40,NULL,41,0.0044,0.0044,'reported','{"choices": [{"index": 0, "message": {"role": "assistant", "content": "```python\ndef double(x):\n    return x\n```"}, "finish_reason": "stop"}], "usage": {"prompt_tokens": 14, "completion_tokens": 40, "total_tokens": 54, "cost": 0.0044}}');
INSERT INTO "replies" VALUES(52,'answered',200,0,2.16004359999715234152e-02,NULL,NULL,44,NULL,NULL,47,NULL,9,0.00517,0.00517,'reported','{"choices": [{"index": 0, "message": {"role": "assistant", "content": "Answer: B"}, "finish_reason": "stop"}], "usage": {"prompt_tokens": 44, "completion_tokens": 47, "total_tokens": 91, "cost": 0.00517}}');
INSERT INTO "replies" VALUES(53,'answered',200,0,2.13109349999740516068e-02,NULL,NULL,49,NULL,NULL,24,NULL,59,NULL,0.00363,'illustrative','{"choices": [{"index": 0, "message": {"role": "assistant", "content": "Final answer:\n```python\ndef double(x):\n    return 2 * x\n```"}, "finish_reason": "stop"}], "usage": {"prompt_tokens": 49, "completion_tokens": 24, "total_tokens": 73}}');
INSERT INTO "replies" VALUES(54,'answered',200,0,2.07777650000480207381e-02,NULL,NULL,24,NULL,NULL,31,NULL,45,NULL,0.00148,'illustrative','{"choices": [{"index": 0, "message": {"role": "assistant", "content": "```python\ndef double(x):\n    return 2 * x\n```"}, "finish_reason": "stop"}], "usage": {"prompt_tokens": 24, "completion_tokens": 31, "total_tokens": 55}}');
INSERT INTO "replies" VALUES(55,'answered',200,0,2.11890570001287414925e-02,NULL,NULL,24,NULL,NULL,38,NULL,45,NULL,0.00176,'illustrative','{"choices": [{"index": 0, "message": {"role": "assistant", "content": "```python\ndef double(x):\n    return 2 * x\n```"}, "finish_reason": "stop"}], "usage": {"prompt_tokens": 24, "completion_tokens": 38, "total_tokens": 62}}');
INSERT INTO "replies" VALUES(56,'answered',200,0,2.12672049999582668533e-02,NULL,NULL,42,NULL,NULL,45,NULL,9,NULL,0.00222,'illustrative','{"choices": [{"index": 0, "message": {"role": "assistant", "content": "<think>B?</think>Answer: A"}, "finish_reason": "stop"}], "usage": {"prompt_tokens": 42, "completion_tokens": 45, "total_tokens": 87}}');
INSERT INTO "replies" VALUES(57,'answered',200,0,2.11438900000757712405e-02,NULL,NULL,17,NULL,NULL,22,NULL,11,NULL,0.00105,'illustrative','{"choices": [{"index": 0, "message": {"role": "assistant", "content": "Answer: 2.5"}, "finish_reason": "stop"}], "usage": {"prompt_tokens": 17, "completion_tokens": 22, "total_tokens": 39}}');
INSERT INTO "replies" VALUES(58,'answered',200,0,2.1165526999993744539e-02,NULL,NULL,17,NULL,NULL,29,NULL,11,NULL,0.00133,'illustrative','{"choices": [{"index": 0, "message": {"role": "assistant", "content": "Answer: 2.5"}, "finish_reason": "stop"}], "usage": {"prompt_tokens": 17, "completion_tokens": 29, "total_tokens": 46}}');
INSERT INTO "replies" VALUES(59,'answered',200,0,2.12109359999885782599e-02,NULL,NULL,42,NULL,NULL,36,NULL,45,NULL,0.00372,'illustrative','{"choices": [{"index": 0, "message": {"role": "assistant", "content": "```python\ndef double(x):\n    return 2 * x\n```"}, "finish_reason": "stop"}], "usage": {"prompt_tokens": 42, "completion_tokens": 36, "total_tokens": 78}}');
INSERT INTO "replies" VALUES(60,'answered',200,0,2.12596179999309242703e-02,NULL,NULL,50,NULL,NULL,43,NULL,45,0.00473,0.00473,'reported','{"choices": [{"index": 0, "message": {"role": "assistant", "content": "```python\ndef double(x):\n    return 2 * x\n```"}, "finish_reason": "stop"}], "usage": {"prompt_tokens": 50, "completion_tokens": 43, "total_tokens": 93, "cost": 0.00473}}');
INSERT INTO "replies" VALUES(61,'answered',200,0,4.24698730000727664446e-02,2.16280419999748119153e-02,3.16120710001541738165e-02,14,8,0,3600,5,10812,NULL,0.28816,'illustrative',X'7801EDDACD4AC4301405E07D9F22642D65FC1991EE0485590CFA00632921B94E83ED4D69AEB8287977D311A63388825B39BB70C3B984F02D8F33622A3569DB066F29EA4AED26EDA813938F931EC9C4C09EF78D0D2CC492A77AD3973AA53A1585FB3D7D92D992FC39A37A5291A854398C33FE0106600006600006600006600006600006600006600006600006600006600006600006600006600006600006600006600006600006600006600006FE998117BEE7F84163A5AECAB54E174ABF7AF6B16DBE2AAC736F354A18F44FBDD53A27DEA3D9D3A1F73A8CA11FA491F0463C97622F6FF2B5CDB38EC4075E2EAE6F57AB7C25414C773A3D04CEB6348EC4F86EDE96EBB6C6B6E496C0DDFCE06FFBCF224B15F7F8AA754AC712EEEEE1F9E9B12E8A4FD1D4C169');
INSERT INTO "replies" VALUES(62,'retry',500,1,2.20854789999975764658e-02,NULL,NULL,NULL,NULL,NULL,NULL,NULL,0,NULL,0.0,NULL,'{"error": {"message": "busy"}}');
INSERT INTO "replies" VALUES(63,'answered',200,0,2.18692239998290460789e-02,NULL,NULL,14,NULL,NULL,34,NULL,9,0.00374,0.00374,'reported','{"choices": [{"index": 0, "message": {"role": "assistant", "content": "Answer: 2"}, "finish_reason": "stop"}], "usage": {"prompt_tokens": 14, "completion_tokens": 34, "total_tokens": 48, "cost": 0.00374}}');
INSERT INTO "replies" VALUES(64,'answered',200,0,2.16280220001863199286e-02,NULL,NULL,58,NULL,NULL,41,NULL,45,NULL,0.00222,'illustrative','{"choices": [{"index": 0, "message": {"role": "assistant", "content": "```python\ndef double(x):\n    return 2 * x\n```"}, "finish_reason": "stop"}], "usage": {"prompt_tokens": 58, "completion_tokens": 41, "total_tokens": 99}}');
INSERT INTO "replies" VALUES(65,'answered',200,0,2.20606420000422076554e-02,NULL,NULL,49,NULL,NULL,48,NULL,26,NULL,0.00579,'illustrative','{"choices": [{"index": 0, "message": {"role": "assistant", "content": "```python\nprint(5 / 2)\n```"}, "finish_reason": "stop"}], "usage": {"prompt_tokens": 49, "completion_tokens": 48, "total_tokens": 97}}');
INSERT INTO "replies" VALUES(66,'answered',200,0,2.35994530000880331499e-02,NULL,NULL,32,NULL,NULL,25,NULL,6,NULL,0.00132,'illustrative','{"choices": [{"index": 0, "message": {"role": "assistant", "content": "Think."}, "finish_reason": "stop"}], "usage": {"prompt_tokens": 32, "completion_tokens": 25, "total_tokens": 57}}');
INSERT INTO "replies" VALUES(67,'answered',200,0,2.45842429999356681946e-02,NULL,NULL,17,NULL,NULL,32,NULL,4,NULL,0.0029,'illustrative','{"choices": [{"index": 0, "message": {"role": "assistant", "content": "spot"}, "finish_reason": "stop"}], "usage": {"prompt_tokens": 17, "completion_tokens": 32, "total_tokens": 49}}');
INSERT INTO "replies" VALUES(68,'answered',200,0,2.11351119999108050251e-02,NULL,NULL,42,NULL,NULL,39,NULL,11,0.00429,0.00429,'reported','{"choices": [{"index": 0, "message": {"role": "assistant", "content": "Answer: 2.5"}, "finish_reason": "stop"}], "usage": {"prompt_tokens": 42, "completion_tokens": 39, "total_tokens": 81, "cost": 0.00429}}');
INSERT INTO "replies" VALUES(69,'answered',200,0,2.14992580001762689789e-02,NULL,NULL,15,NULL,NULL,46,NULL,4,0.00506,0.00506,'reported','{"choices": [{"index": 0, "message": {"role": "assistant", "content": "spot"}, "finish_reason": "stop"}], "usage": {"prompt_tokens": 15, "completion_tokens": 46, "total_tokens": 61, "cost": 0.00506}}');
INSERT INTO "replies" VALUES(70,'answered',200,0,2.22966409999116876861e-02,NULL,NULL,50,NULL,NULL,23,NULL,4,NULL,0.00357,'illustrative','{"choices": [{"index": 0, "message": {"role": "assistant", "content": "stop"}, "finish_reason": "stop"}], "usage": {"prompt_tokens": 50, "completion_tokens": 23, "total_tokens": 73}}');
INSERT INTO "replies" VALUES(71,'answered',200,0,2.20960900001045956742e-02,NULL,NULL,78,NULL,NULL,37,NULL,11,NULL,0.00567,'illustrative','{"choices": [{"index": 0, "message": {"role": "assistant", "content": "Answer: 2.5"}, "finish_reason": "stop"}], "usage": {"prompt_tokens": 78, "completion_tokens": 37, "total_tokens": 115}}');
INSERT INTO "replies" VALUES(72,'answered',200,0,2.16577319999942119466e-02,NULL,NULL,24,NULL,NULL,30,NULL,11,NULL,0.00144,'illustrative','{"choices": [{"index": 0, "message": {"role": "assistant", "content": "Answer: 2.5"}, "finish_reason": "stop"}], "usage": {"prompt_tokens": 24, "completion_tokens": 30, "total_tokens": 54}}');
INSERT INTO "replies" VALUES(73,'answered',200,0,2.07038339999598974827e-02,NULL,NULL,24,NULL,NULL,44,NULL,11,NULL,0.002,'illustrative','{"choices": [{"index": 0, "message": {"role": "assistant", "content": "Answer: 2.5"}, "finish_reason": "stop"}], "usage": {"prompt_tokens": 24, "completion_tokens": 44, "total_tokens": 68}}');
INSERT INTO "replies" VALUES(74,'answered',200,0,2.16939710001042840303e-02,NULL,NULL,46,NULL,NULL,21,NULL,4,NULL,0.0026,'illustrative','{"choices": [{"index": 0, "message": {"role": "assistant", "content": "stop"}, "finish_reason": "stop"}], "usage": {"prompt_tokens": 46, "completion_tokens": 21, "total_tokens": 67}}');
INSERT INTO "replies" VALUES(75,'answered',200,0,2.14206999999078107066e-02,NULL,NULL,34,NULL,NULL,28,NULL,6,NULL,0.00146,'illustrative','{"choices": [{"index": 0, "message": {"role": "assistant", "content": "Think."}, "finish_reason": "stop"}], "usage": {"prompt_tokens": 34, "completion_tokens": 28, "total_tokens": 62}}');
INSERT INTO "replies" VALUES(76,'answered',200,0,2.12932990000354038784e-02,NULL,NULL,42,NULL,NULL,35,NULL,4,0.00385,0.00385,'reported','{"choices": [{"index": 0, "message": {"role": "assistant", "content": "stop"}, "finish_reason": "stop"}], "usage": {"prompt_tokens": 42, "completion_tokens": 35, "total_tokens": 77, "cost": 0.00385}}');
INSERT INTO "replies" VALUES(77,'answered',200,0,4.27879210001265164464e-02,2.12373350000234495382e-02,0.0313824410000052,15,8,0,42,5,4,NULL,0.00354,'illustrative','data: {"choices": [{"delta": {"reasoning_content": "Hm."}}]}

data: {"choices": [{"delta": {"content": "sto"}}]}

data: {"choices": [{"delta": {"content": "p"}, "finish_reason": "stop"}]}

data: {"choices": [], "usage": {"prompt_tokens": 15, "completion_tokens": 42, "total_tokens": 57, "prompt_tokens_details": {"cached_tokens": 8}, "completion_tokens_details": {"reasoning_tokens": 5}}}

data: [DONE]

');
INSERT INTO "replies" VALUES(78,'answered',200,0,2.31687069999679806642e-02,NULL,NULL,19,NULL,NULL,49,NULL,4,NULL,0.00215,'illustrative','{"choices": [{"index": 0, "message": {"role": "assistant", "content": "stop"}, "finish_reason": "stop"}], "usage": {"prompt_tokens": 19, "completion_tokens": 49, "total_tokens": 68}}');
INSERT INTO "replies" VALUES(79,'answered',200,0,2.31932639999286038801e-02,NULL,NULL,19,NULL,NULL,26,NULL,4,NULL,0.00123,'illustrative','{"choices": [{"index": 0, "message": {"role": "assistant", "content": "stop"}, "finish_reason": "stop"}], "usage": {"prompt_tokens": 19, "completion_tokens": 26, "total_tokens": 45}}');
INSERT INTO "replies" VALUES(80,'answered',200,0,2.33441109999148466158e-02,NULL,NULL,41,NULL,NULL,33,NULL,11,NULL,0.00173,'illustrative','{"choices": [{"index": 0, "message": {"role": "assistant", "content": "Answer: 2.5"}, "finish_reason": "stop"}], "usage": {"prompt_tokens": 41, "completion_tokens": 33, "total_tokens": 74}}');
INSERT INTO "replies" VALUES(81,'answered',200,0,2.17776169999979174463e-02,NULL,NULL,15,NULL,NULL,40,NULL,8,0.0044,0.0044,'reported','{"choices": [{"index": 0, "message": {"role": "assistant", "content": "in paris"}, "finish_reason": "stop"}], "usage": {"prompt_tokens": 15, "completion_tokens": 40, "total_tokens": 55, "cost": 0.0044}}');
INSERT INTO "replies" VALUES(82,'answered',200,0,2.1623024000064106076e-02,NULL,NULL,50,NULL,NULL,47,NULL,9,NULL,0.00573,'illustrative','{"choices": [{"index": 0, "message": {"role": "assistant", "content": "In Paris."}, "finish_reason": "stop"}], "usage": {"prompt_tokens": 50, "completion_tokens": 47, "total_tokens": 97}}');
INSERT INTO "replies" VALUES(83,'answered',200,0,2.16079409999565541511e-02,NULL,NULL,26,NULL,NULL,24,NULL,4,NULL,0.00122,'illustrative','{"choices": [{"index": 0, "message": {"role": "assistant", "content": "stop"}, "finish_reason": "stop"}], "usage": {"prompt_tokens": 26, "completion_tokens": 24, "total_tokens": 50}}');
INSERT INTO "replies" VALUES(84,'answered',200,0,2.15027640001608233433e-02,NULL,NULL,26,NULL,NULL,31,NULL,4,NULL,0.0015,'illustrative','{"choices": [{"index": 0, "message": {"role": "assistant", "content": "stop"}, "finish_reason": "stop"}], "usage": {"prompt_tokens": 26, "completion_tokens": 31, "total_tokens": 57}}');
INSERT INTO "replies" VALUES(85,'answered',200,0,2.15407050000067101791e-02,NULL,NULL,33,NULL,NULL,38,NULL,6,NULL,0.00185,'illustrative','{"choices": [{"index": 0, "message": {"role": "assistant", "content": "Think."}, "finish_reason": "stop"}], "usage": {"prompt_tokens": 33, "completion_tokens": 38, "total_tokens": 71}}');
INSERT INTO "replies" VALUES(86,'answered',200,0,4.16757049999887385638e-02,2.1555217000013726647e-02,3.14989559999503399012e-02,15,8,0,45,5,9,NULL,0.00378,'illustrative','data: {"choices": [{"delta": {"reasoning_content": "Hm."}}]}

data: {"choices": [{"delta": {"content": "In "}}]}

data: {"choices": [{"delta": {"content": "Paris."}, "finish_reason": "stop"}]}

data: {"choices": [], "usage": {"prompt_tokens": 15, "completion_tokens": 45, "total_tokens": 60, "prompt_tokens_details": {"cached_tokens": 8}, "completion_tokens_details": {"reasoning_tokens": 5}}}

data: [DONE]

');
INSERT INTO "replies" VALUES(87,'answered',200,0,2.14716320001571148168e-02,NULL,NULL,16,NULL,NULL,22,NULL,9,NULL,0.00208,'illustrative','{"choices": [{"index": 0, "message": {"role": "assistant", "content": "In Paris."}, "finish_reason": "stop"}], "usage": {"prompt_tokens": 16, "completion_tokens": 22, "total_tokens": 38}}');
INSERT INTO "replies" VALUES(88,'answered',200,0,2.15805650000220339279e-02,NULL,NULL,18,NULL,NULL,29,NULL,9,NULL,0.00134,'illustrative','{"choices": [{"index": 0, "message": {"role": "assistant", "content": "In Paris."}, "finish_reason": "stop"}], "usage": {"prompt_tokens": 18, "completion_tokens": 29, "total_tokens": 47}}');
INSERT INTO "replies" VALUES(89,'answered',200,0,0.0215243959999043,NULL,NULL,18,NULL,NULL,36,NULL,9,NULL,0.00162,'illustrative','{"choices": [{"index": 0, "message": {"role": "assistant", "content": "In Paris."}, "finish_reason": "stop"}], "usage": {"prompt_tokens": 18, "completion_tokens": 36, "total_tokens": 54}}');
INSERT INTO "replies" VALUES(90,'answered',200,0,2.1546329000102559803e-02,NULL,NULL,43,NULL,NULL,43,NULL,8,0.00473,0.00473,'reported','{"choices": [{"index": 0, "message": {"role": "assistant", "content": "in paris"}, "finish_reason": "stop"}], "usage": {"prompt_tokens": 43, "completion_tokens": 43, "total_tokens": 86, "cost": 0.00473}}');
INSERT INTO "replies" VALUES(91,'answered',200,0,2.14009009998790133977e-02,NULL,NULL,40,NULL,NULL,20,NULL,4,NULL,0.0012,'illustrative','{"choices": [{"index": 0, "message": {"role": "assistant", "content": "stop"}, "finish_reason": "stop"}], "usage": {"prompt_tokens": 40, "completion_tokens": 20, "total_tokens": 60}}');
INSERT INTO "replies" VALUES(92,'answered',200,0,2.11207600000307138543e-02,NULL,NULL,49,NULL,NULL,27,NULL,26,NULL,0.0039,'illustrative','{"choices": [{"index": 0, "message": {"role": "assistant", "content": "```python\nprint(6 * 7)\n```"}, "finish_reason": "stop"}], "usage": {"prompt_tokens": 49, "completion_tokens": 27, "total_tokens": 76}}');
INSERT INTO "replies" VALUES(93,'answered',200,0,2.22835619999841583194e-02,NULL,NULL,25,NULL,NULL,34,NULL,9,NULL,0.00161,'illustrative','{"choices": [{"index": 0, "message": {"role": "assistant", "content": "In Paris."}, "finish_reason": "stop"}], "usage": {"prompt_tokens": 25, "completion_tokens": 34, "total_tokens": 59}}');
INSERT INTO "replies" VALUES(94,'answered',200,0,2.21361710000564926303e-02,NULL,NULL,25,NULL,NULL,41,NULL,9,NULL,0.00189,'illustrative','{"choices": [{"index": 0, "message": {"role": "assistant", "content": "In Paris."}, "finish_reason": "stop"}], "usage": {"prompt_tokens": 25, "completion_tokens": 41, "total_tokens": 66}}');
INSERT INTO "replies" VALUES(95,'answered',200,0,2.19775929999741492792e-02,NULL,NULL,32,NULL,NULL,48,NULL,6,NULL,0.00224,'illustrative','{"choices": [{"index": 0, "message": {"role": "assistant", "content": "Think."}, "finish_reason": "stop"}], "usage": {"prompt_tokens": 32, "completion_tokens": 48, "total_tokens": 80}}');
INSERT INTO "replies" VALUES(96,'answered',200,0,2.18089130000862496672e-02,NULL,NULL,17,NULL,NULL,25,NULL,5,NULL,0.00117,'illustrative','{"choices": [{"index": 0, "message": {"role": "assistant", "content": "\u7b54\u6848\uff1a42"}, "finish_reason": "stop"}], "usage": {"prompt_tokens": 17, "completion_tokens": 25, "total_tokens": 42}}');
INSERT INTO "replies" VALUES(97,'answered',200,0,2.15586879999136726837e-02,NULL,NULL,17,NULL,NULL,32,NULL,5,NULL,0.00145,'illustrative','{"choices": [{"index": 0, "message": {"role": "assistant", "content": "\u7b54\u6848\uff1a42"}, "finish_reason": "stop"}], "usage": {"prompt_tokens": 17, "completion_tokens": 32, "total_tokens": 49}}');
INSERT INTO "replies" VALUES(98,'answered',200,0,4.34172259999741072533e-02,2.14761839999937365064e-02,3.23294289999012107728e-02,14,8,0,39,5,5,NULL,0.00328,'illustrative','data: {"choices": [{"delta": {"reasoning_content": "Hm."}}]}

data: {"choices": [{"delta": {"content": "\u7b54\u6848\uff1a"}}]}

data: {"choices": [{"delta": {"content": "42"}, "finish_reason": "stop"}]}

data: {"choices": [], "usage": {"prompt_tokens": 14, "completion_tokens": 39, "total_tokens": 53, "prompt_tokens_details": {"cached_tokens": 8}, "completion_tokens_details": {"reasoning_tokens": 5}}}

data: [DONE]

');
INSERT INTO "replies" VALUES(99,'answered',200,0,2.14930089998688345076e-02,NULL,NULL,15,NULL,NULL,46,NULL,5,NULL,0.00398,'illustrative','{"choices": [{"index": 0, "message": {"role": "assistant", "content": "\u7b54\u6848\uff1a42"}, "finish_reason": "stop"}], "usage": {"prompt_tokens": 15, "completion_tokens": 46, "total_tokens": 61}}');
INSERT INTO "replies" VALUES(100,'answered',200,0,2.09957819999999628635e-02,NULL,NULL,14,NULL,NULL,23,NULL,5,0.00253,0.00253,'reported','{"choices": [{"index": 0, "message": {"role": "assistant", "content": "\u7b54\u6848\uff1a41"}, "finish_reason": "stop"}], "usage": {"prompt_tokens": 14, "completion_tokens": 23, "total_tokens": 37, "cost": 0.00253}}');
INSERT INTO "replies" VALUES(101,'answered',200,0,2.13798340000721509568e-02,NULL,NULL,24,NULL,NULL,30,NULL,5,NULL,0.00144,'illustrative','{"choices": [{"index": 0, "message": {"role": "assistant", "content": "\u7b54\u6848\uff1a42"}, "finish_reason": "stop"}], "usage": {"prompt_tokens": 24, "completion_tokens": 30, "total_tokens": 54}}');
INSERT INTO "replies" VALUES(102,'answered',200,0,2.13347859998975764028e-02,NULL,NULL,24,NULL,NULL,37,NULL,5,NULL,0.00172,'illustrative','{"choices": [{"index": 0, "message": {"role": "assistant", "content": "\u7b54\u6848\uff1a42"}, "finish_reason": "stop"}], "usage": {"prompt_tokens": 24, "completion_tokens": 37, "total_tokens": 61}}');
INSERT INTO "replies" VALUES(103,'answered',200,0,2.14840959999946790048e-02,NULL,NULL,41,NULL,NULL,44,NULL,9,NULL,0.00217,'illustrative','{"choices": [{"index": 0, "message": {"role": "assistant", "content": "In Paris."}, "finish_reason": "stop"}], "usage": {"prompt_tokens": 41, "completion_tokens": 44, "total_tokens": 85}}');
INSERT INTO "replies" VALUES(104,'answered',200,0,2.15277259999311354476e-02,NULL,NULL,78,NULL,NULL,21,NULL,5,NULL,0.00423,'illustrative','{"choices": [{"index": 0, "message": {"role": "assistant", "content": "\u7b54\u6848\uff1a42"}, "finish_reason": "stop"}], "usage": {"prompt_tokens": 78, "completion_tokens": 21, "total_tokens": 99}}');
INSERT INTO "replies" VALUES(105,'answered',200,0,2.10022219998791115358e-02,NULL,NULL,34,NULL,NULL,28,NULL,6,NULL,0.00146,'illustrative','{"choices": [{"index": 0, "message": {"role": "assistant", "content": "Think."}, "finish_reason": "stop"}], "usage": {"prompt_tokens": 34, "completion_tokens": 28, "total_tokens": 62}}');
INSERT INTO "replies" VALUES(106,'answered',200,0,2.08479699999770673457e-02,NULL,NULL,19,NULL,NULL,35,NULL,9,NULL,0.00159,'illustrative','{"choices": [{"index": 0, "message": {"role": "assistant", "content": "Answer: B"}, "finish_reason": "stop"}], "usage": {"prompt_tokens": 19, "completion_tokens": 35, "total_tokens": 54}}');
INSERT INTO "replies" VALUES(107,'answered',200,0,2.14638550000927352812e-02,NULL,NULL,19,NULL,NULL,42,NULL,9,NULL,0.00187,'illustrative','{"choices": [{"index": 0, "message": {"role": "assistant", "content": "Answer: B"}, "finish_reason": "stop"}], "usage": {"prompt_tokens": 19, "completion_tokens": 42, "total_tokens": 61}}');
INSERT INTO "replies" VALUES(108,'answered',200,0,2.13563240001803933409e-02,NULL,NULL,41,NULL,NULL,49,NULL,5,0.00539,0.00539,'reported','{"choices": [{"index": 0, "message": {"role": "assistant", "content": "\u7b54\u6848\uff1a42"}, "finish_reason": "stop"}], "usage": {"prompt_tokens": 41, "completion_tokens": 49, "total_tokens": 90, "cost": 0.00539}}');
INSERT INTO "replies" VALUES(109,'answered',200,0,4.2699567999989085365e-02,2.12934490000407095067e-02,3.18521520000558666652e-02,16,8,0,4000,5,6,NULL,0.3202,'illustrative','data: {"choices": [{"delta": {"reasoning_content": "Hm."}}]}

data: {"choices": [{"delta": {"content": "Let"}}]}

data: {"choices": [{"delta": {"content": " me"}, "finish_reason": "length"}]}

data: {"choices": [], "usage": {"prompt_tokens": 16, "completion_tokens": 4000, "total_tokens": 4016, "prompt_tokens_details": {"cached_tokens": 8}, "completion_tokens_details": {"reasoning_tokens": 5}}}

data: [DONE]

');
INSERT INTO "replies" VALUES(110,'answered',200,0,2.1280018999959793291e-02,NULL,NULL,38,NULL,NULL,33,NULL,5,NULL,0.0017,'illustrative','{"choices": [{"index": 0, "message": {"role": "assistant", "content": "\u7b54\u6848\uff1a42"}, "finish_reason": "stop"}], "usage": {"prompt_tokens": 38, "completion_tokens": 33, "total_tokens": 71}}');
INSERT INTO "replies" VALUES(111,'answered',200,0,0.0209256070002084,NULL,NULL,17,NULL,NULL,200,NULL,5,NULL,0.02834,'illustrative','{"choices": [{"index": 0, "message": {"role": "assistant", "content": "It is"}, "finish_reason": "length"}], "usage": {"prompt_tokens": 17, "completion_tokens": 200, "total_tokens": 217}}');
INSERT INTO "replies" VALUES(112,'answered',200,0,2.17024730000048293732e-02,NULL,NULL,16,NULL,NULL,47,NULL,9,0.00517,0.00517,'reported','{"choices": [{"index": 0, "message": {"role": "assistant", "content": "Answer: A"}, "finish_reason": "stop"}], "usage": {"prompt_tokens": 16, "completion_tokens": 47, "total_tokens": 63, "cost": 0.00517}}');
INSERT INTO "replies" VALUES(113,'answered',200,0,2.16420029998971585882e-02,NULL,NULL,26,NULL,NULL,24,NULL,9,NULL,0.00122,'illustrative','{"choices": [{"index": 0, "message": {"role": "assistant", "content": "Answer: B"}, "finish_reason": "stop"}], "usage": {"prompt_tokens": 26, "completion_tokens": 24, "total_tokens": 50}}');
INSERT INTO "replies" VALUES(114,'answered',200,0,2.23817099999905622098e-02,NULL,NULL,26,NULL,NULL,31,NULL,9,NULL,0.0015,'illustrative','{"choices": [{"index": 0, "message": {"role": "assistant", "content": "Answer: B"}, "finish_reason": "stop"}], "usage": {"prompt_tokens": 26, "completion_tokens": 31, "total_tokens": 57}}');
INSERT INTO "replies" VALUES(115,'answered',200,0,2.13462480000998766627e-02,NULL,NULL,51,NULL,NULL,38,NULL,9,NULL,0.00495,'illustrative','{"choices": [{"index": 0, "message": {"role": "assistant", "content": "Answer: B"}, "finish_reason": "stop"}], "usage": {"prompt_tokens": 51, "completion_tokens": 38, "total_tokens": 89}}');
INSERT INTO "replies" VALUES(116,'answered',200,0,4.3811428000026353402e-02,2.09114650001538393553e-02,3.26385230000596493482e-02,14,8,0,45,5,45,NULL,0.00376,'illustrative','data: {"choices": [{"delta": {"reasoning_content": "Hm."}}]}

data: {"choices": [{"delta": {"content": "```"}}]}

data: {"choices": [{"delta": {"content": "python\ndef double(x):\n    return 2 * x\n```"}, "finish_reason": "stop"}]}

data: {"choices": [], "usage": {"prompt_tokens": 14, "completion_tokens": 45, "total_tokens": 59, "prompt_tokens_details": {"cached_tokens": 8}, "completion_tokens_details": {"reasoning_tokens": 5}}}

data: [DONE]

');
INSERT INTO "replies" VALUES(117,'answered',200,0,2.08084099999723548535e-02,NULL,NULL,17,NULL,NULL,22,NULL,45,NULL,0.00105,'illustrative','{"choices": [{"index": 0, "message": {"role": "assistant", "content": "```python\ndef double(x):\n    return 2 * x\n```"}, "finish_reason": "stop"}], "usage": {"prompt_tokens": 17, "completion_tokens": 22, "total_tokens": 39}}');
INSERT INTO "replies" VALUES(118,'answered',200,0,2.14901249999002175172e-02,NULL,NULL,17,NULL,NULL,29,NULL,45,NULL,0.00133,'illustrative','{"choices": [{"index": 0, "message": {"role": "assistant", "content": "```python\ndef double(x):\n    return 2 * x\n```"}, "finish_reason": "stop"}], "usage": {"prompt_tokens": 17, "completion_tokens": 29, "total_tokens": 46}}');
INSERT INTO "replies" VALUES(119,'answered',200,0,2.18144620000657596392e-02,NULL,NULL,40,NULL,NULL,36,NULL,9,NULL,0.00368,'illustrative','{"choices": [{"index": 0, "message": {"role": "assistant", "content": "Answer: B"}, "finish_reason": "stop"}], "usage": {"prompt_tokens": 40, "completion_tokens": 36, "total_tokens": 76}}');
INSERT INTO "replies" VALUES(120,'answered',200,0,2.16240460001699830172e-02,NULL,NULL,15,NULL,NULL,43,NULL,45,NULL,0.00374,'illustrative','{"choices": [{"index": 0, "message": {"role": "assistant", "content": "```python\ndef double(x):\n    return 2 * x\n```"}, "finish_reason": "stop"}], "usage": {"prompt_tokens": 15, "completion_tokens": 43, "total_tokens": 58}}');
INSERT INTO "replies" VALUES(121,'answered',200,0,2.23548889998710365034e-02,NULL,NULL,44,NULL,NULL,20,NULL,9,0.0022,0.0022,'reported','{"choices": [{"index": 0, "message": {"role": "assistant", "content": "Answer: B"}, "finish_reason": "stop"}], "usage": {"prompt_tokens": 44, "completion_tokens": 20, "total_tokens": 64, "cost": 0.0022}}');
INSERT INTO "replies" VALUES(122,'answered',200,0,2.11720570000579755287e-02,NULL,NULL,42,NULL,NULL,27,NULL,9,NULL,0.0015,'illustrative','{"choices": [{"index": 0, "message": {"role": "assistant", "content": "<think>B?</think>Answer: A"}, "finish_reason": "stop"}], "usage": {"prompt_tokens": 42, "completion_tokens": 27, "total_tokens": 69}}');
INSERT INTO "replies" VALUES(123,'answered',200,0,2.20541220000995963346e-02,NULL,NULL,14,NULL,NULL,34,NULL,41,0.00374,0.00374,'reported','{"choices": [{"index": 0, "message": {"role": "assistant", "content": "```python\ndef double(x):\n    return x\n```"}, "finish_reason": "stop"}], "usage": {"prompt_tokens": 14, "completion_tokens": 34, "total_tokens": 48, "cost": 0.00374}}');
INSERT INTO "replies" VALUES(124,'answered',200,0,2.20447980000244569964e-02,NULL,NULL,49,NULL,NULL,41,NULL,55,NULL,0.00516,'illustrative','{"choices": [{"index": 0, "message": {"role": "assistant", "content": "Final answer:\n```python\ndef double(x):\n    return x\n```"}, "finish_reason": "stop"}], "usage": {"prompt_tokens": 49, "completion_tokens": 41, "total_tokens": 90}}');
INSERT INTO "replies" VALUES(125,'answered',200,0,2.19301560000531026162e-02,NULL,NULL,32,NULL,NULL,48,NULL,6,NULL,0.00224,'illustrative','{"choices": [{"index": 0, "message": {"role": "assistant", "content": "Think."}, "finish_reason": "stop"}], "usage": {"prompt_tokens": 32, "completion_tokens": 48, "total_tokens": 80}}');
INSERT INTO "replies" VALUES(126,'answered',200,0,4.27018410000528092496e-02,2.10470490001171128824e-02,3.20113000000219471985e-02,14,8,0,25,5,11,NULL,0.00216,'illustrative','data: {"choices": [{"delta": {"reasoning_content": "Hm."}}]}

data: {"choices": [{"delta": {"content": "Ans"}}]}

data: {"choices": [{"delta": {"content": "wer: 2.5"}, "finish_reason": "stop"}]}

data: {"choices": [], "usage": {"prompt_tokens": 14, "completion_tokens": 25, "total_tokens": 39, "prompt_tokens_details": {"cached_tokens": 8}, "completion_tokens_details": {"reasoning_tokens": 5}}}

data: [DONE]

');
INSERT INTO "replies" VALUES(127,'answered',200,0,2.15387220000593515578e-02,NULL,NULL,15,NULL,NULL,32,NULL,11,NULL,0.00286,'illustrative','{"choices": [{"index": 0, "message": {"role": "assistant", "content": "Answer: 2.5"}, "finish_reason": "stop"}], "usage": {"prompt_tokens": 15, "completion_tokens": 32, "total_tokens": 47}}');
INSERT INTO "replies" VALUES(128,'answered',200,0,2.15934849998120625969e-02,NULL,NULL,14,NULL,NULL,39,NULL,9,0.00429,0.00429,'reported','{"choices": [{"index": 0, "message": {"role": "assistant", "content": "Answer: 2"}, "finish_reason": "stop"}], "usage": {"prompt_tokens": 14, "completion_tokens": 39, "total_tokens": 53, "cost": 0.00429}}');
INSERT INTO "replies" VALUES(129,'answered',200,0,2.1182361999990462209e-02,NULL,NULL,49,NULL,NULL,46,NULL,26,NULL,0.00561,'illustrative','{"choices": [{"index": 0, "message": {"role": "assistant", "content": "```python\nprint(5 / 2)\n```"}, "finish_reason": "stop"}], "usage": {"prompt_tokens": 49, "completion_tokens": 46, "total_tokens": 95}}');
INSERT INTO "replies" VALUES(130,'answered',200,0,0.0213212169999224,NULL,NULL,50,NULL,NULL,23,NULL,45,0.00253,0.00253,'reported','{"choices": [{"index": 0, "message": {"role": "assistant", "content": "```python\ndef double(x):\n    return 2 * x\n```"}, "finish_reason": "stop"}], "usage": {"prompt_tokens": 50, "completion_tokens": 23, "total_tokens": 73, "cost": 0.00253}}');
INSERT INTO "replies" VALUES(131,'answered',200,0,2.12446119999185611959e-02,NULL,NULL,32,NULL,NULL,30,NULL,6,NULL,0.00152,'illustrative','{"choices": [{"index": 0, "message": {"role": "assistant", "content": "Think."}, "finish_reason": "stop"}], "usage": {"prompt_tokens": 32, "completion_tokens": 30, "total_tokens": 62}}');
INSERT INTO "replies" VALUES(132,'answered',200,0,2.25096519998260191641e-02,NULL,NULL,24,NULL,NULL,37,NULL,45,NULL,0.00172,'illustrative','{"choices": [{"index": 0, "message": {"role": "assistant", "content": "```python\ndef double(x):\n    return 2 * x\n```"}, "finish_reason": "stop"}], "usage": {"prompt_tokens": 24, "completion_tokens": 37, "total_tokens": 61}}');
INSERT INTO "replies" VALUES(133,'answered',200,0,2.17371510000248235883e-02,NULL,NULL,24,NULL,NULL,44,NULL,45,NULL,0.002,'illustrative','{"choices": [{"index": 0, "message": {"role": "assistant", "content": "```python\ndef double(x):\n    return 2 * x\n```"}, "finish_reason": "stop"}], "usage": {"prompt_tokens": 24, "completion_tokens": 44, "total_tokens": 68}}');
INSERT INTO "replies" VALUES(134,'answered',200,0,2.16540060000625089742e-02,NULL,NULL,42,NULL,NULL,21,NULL,11,0.00231,0.00231,'reported','{"choices": [{"index": 0, "message": {"role": "assistant", "content": "Answer: 2.5"}, "finish_reason": "stop"}], "usage": {"prompt_tokens": 42, "completion_tokens": 21, "total_tokens": 63, "cost": 0.00231}}');
INSERT INTO "replies" VALUES(135,'answered',200,0,2.1585491999985606526e-02,NULL,NULL,17,NULL,NULL,28,NULL,9,NULL,0.00129,'illustrative','{"choices": [{"index": 0, "message": {"role": "assistant", "content": "Answer: 2"}, "finish_reason": "stop"}], "usage": {"prompt_tokens": 17, "completion_tokens": 28, "total_tokens": 45}}');
INSERT INTO "replies" VALUES(136,'answered',200,0,2.18137909998858958715e-02,NULL,NULL,17,NULL,NULL,35,NULL,9,NULL,0.00157,'illustrative','{"choices": [{"index": 0, "message": {"role": "assistant", "content": "Answer: 2"}, "finish_reason": "stop"}], "usage": {"prompt_tokens": 17, "completion_tokens": 35, "total_tokens": 52}}');
INSERT INTO "replies" VALUES(137,'answered',200,0,2.18160239999178884318e-02,NULL,NULL,78,NULL,NULL,42,NULL,11,NULL,0.00612,'illustrative','{"choices": [{"index": 0, "message": {"role": "assistant", "content": "Answer: 2.5"}, "finish_reason": "stop"}], "usage": {"prompt_tokens": 78, "completion_tokens": 42, "total_tokens": 120}}');
INSERT INTO "replies" VALUES(138,'answered',200,0,2.163055500000155007e-02,NULL,NULL,24,NULL,NULL,49,NULL,11,NULL,0.0022,'illustrative','{"choices": [{"index": 0, "message": {"role": "assistant", "content": "Answer: 2.5"}, "finish_reason": "stop"}], "usage": {"prompt_tokens": 24, "completion_tokens": 49, "total_tokens": 73}}');
INSERT INTO "replies" VALUES(139,'answered',200,0,2.15657680000731488689e-02,NULL,NULL,24,NULL,NULL,26,NULL,11,NULL,0.00128,'illustrative','{"choices": [{"index": 0, "message": {"role": "assistant", "content": "Answer: 2.5"}, "finish_reason": "stop"}], "usage": {"prompt_tokens": 24, "completion_tokens": 26, "total_tokens": 50}}');
INSERT INTO "replies" VALUES(140,'answered',200,0,2.06362819999412749893e-02,NULL,NULL,58,NULL,NULL,33,NULL,45,NULL,0.0019,'illustrative','{"choices": [{"index": 0, "message": {"role": "assistant", "content": "```python\ndef double(x):\n    return 2 * x\n```"}, "finish_reason": "stop"}], "usage": {"prompt_tokens": 58, "completion_tokens": 33, "total_tokens": 91}}');
INSERT INTO "replies" VALUES(141,'answered',200,0,2.10039749999850755557e-02,NULL,NULL,41,NULL,NULL,40,NULL,11,NULL,0.00201,'illustrative','{"choices": [{"index": 0, "message": {"role": "assistant", "content": "Answer: 2.5"}, "finish_reason": "stop"}], "usage": {"prompt_tokens": 41, "completion_tokens": 40, "total_tokens": 81}}');
INSERT INTO "replies" VALUES(142,'answered',200,0,2.12712760001068090787e-02,NULL,NULL,15,NULL,NULL,47,NULL,11,NULL,0.00406,'illustrative','{"choices": [{"index": 0, "message": {"role": "assistant", "content": "Answer: 2.5"}, "finish_reason": "stop"}], "usage": {"prompt_tokens": 15, "completion_tokens": 47, "total_tokens": 62}}');
CREATE TABLE requests (digest TEXT PRIMARY KEY, body TEXT);
INSERT INTO "requests" VALUES('d09f7a55a0a4d230698786a2','{"max_tokens":4000,"messages":[{"content":"Spell \"pots\" backwards.","role":"user"}],"model":"toy-streamed","stream":true,"stream_options":{"include_usage":true}}');
INSERT INTO "requests" VALUES('04f2c822162531a0f2b928a2','{"max_tokens":200,"messages":[{"content":"请简短回答。","role":"system"},{"content":"Spell \"pots\" backwards.","role":"user"}],"model":"toy-retry","temperature":0.7}');
INSERT INTO "requests" VALUES('1bb5561547869babec8237c0','{"max_tokens":200,"messages":[{"content":"Spell \"pots\" backwards.","role":"user"}],"model":"toy-workflow"}');
INSERT INTO "requests" VALUES('73ac30266427ea9c8ae1b16d','{"max_tokens":200,"messages":[{"content":"You can run Python: write a ```python block and you will be shown what it prints. When you are sure, write \"Final answer:\" and the answer.\n\nSpell \"pots\" backwards.","role":"user"}],"model":"toy-agent"}');
INSERT INTO "requests" VALUES('8d0c6070bfe9749849709083','{"max_tokens":200,"messages":[{"content":"Write a short plan for a worker who must do this task. Do not do it yet.\n\nSpell \"pots\" backwards.","role":"user"}],"model":"toy-supervisor","reasoning_effort":"low","seed":11}');
INSERT INTO "requests" VALUES('ef1371d89cc685ee077415c3','{"max_tokens":200,"messages":[{"content":"Ticket c712. Spell \"pots\" backwards.","role":"user"}],"model":"toy-own"}');
INSERT INTO "requests" VALUES('a0f7a965604db40566956577','{"max_tokens":200,"messages":[{"content":"请简短回答。","role":"system"},{"content":"Where is the Louvre?","role":"user"}],"model":"toy-retry","temperature":0.7}');
INSERT INTO "requests" VALUES('b4f9ecce748efce9f3a5da25','{"max_tokens":200,"messages":[{"content":"请简短回答。","role":"system"},{"content":"Spell \"pots\" backwards.","role":"user"},{"content":"spot","role":"assistant"},{"content":"That answer is not correct. End with ''Answer: '' and only the answer. Try again, and give the complete answer.","role":"user"}],"model":"toy-retry","temperature":0.7}');
INSERT INTO "requests" VALUES('c3bfce2cfa7dadc9d0955a30','{"max_tokens":200,"messages":[{"content":"Where is the Louvre?","role":"user"}],"model":"toy-workflow"}');
INSERT INTO "requests" VALUES('8a4a4e7a68765a01762e9dad','{"max_tokens":200,"messages":[{"content":"Spell \"pots\" backwards.","role":"user"},{"content":"spot","role":"assistant"},{"content":"Check your answer and correct any mistake. Then give the complete answer again, in the form asked for.","role":"user"}],"model":"toy-workflow"}');
INSERT INTO "requests" VALUES('6f84bd944e53ccd18dbf164b','{"max_tokens":200,"messages":[{"content":"You can run Python: write a ```python block and you will be shown what it prints. When you are sure, write \"Final answer:\" and the answer.\n\nWhere is the Louvre?","role":"user"}],"model":"toy-agent"}');
INSERT INTO "requests" VALUES('eb00839e7cb21ca6316f8f6c','{"max_tokens":200,"messages":[{"content":"Write a short plan for a worker who must do this task. Do not do it yet.\n\nWhere is the Louvre?","role":"user"}],"model":"toy-supervisor","reasoning_effort":"low","seed":11}');
INSERT INTO "requests" VALUES('e9d2dc77edd47bbcb8954e5d','{"max_tokens":200,"messages":[{"content":"Your supervisor''s plan:\nThink.\n\nThe task:\nSpell \"pots\" backwards.","role":"user"}],"model":"toy-supervisor","reasoning_effort":"low","seed":11}');
INSERT INTO "requests" VALUES('f6e68e9cc521f973bc4100a3','{"max_tokens":200,"messages":[{"content":"Ticket caf0. Where is the Louvre?","role":"user"}],"model":"toy-own"}');
INSERT INTO "requests" VALUES('18d2884545f63f16694dd045','{"max_tokens":4000,"messages":[{"content":"Where is the Louvre?","role":"user"}],"model":"toy-streamed","stream":true,"stream_options":{"include_usage":true}}');
INSERT INTO "requests" VALUES('37d8256dd8bb42934d351875','{"max_tokens":200,"messages":[{"content":"Where is the Louvre?","role":"user"},{"content":"in paris","role":"assistant"},{"content":"Check your answer and correct any mistake. Then give the complete answer again, in the form asked for.","role":"user"}],"model":"toy-workflow"}');
INSERT INTO "requests" VALUES('33f3744a1322b0fd1b8d0143','{"max_tokens":200,"messages":[{"content":"一盒有 6 支笔，7 盒有几支？","role":"user"}],"model":"toy-workflow"}');
INSERT INTO "requests" VALUES('2ce764c44b207eb29f8342ba','{"max_tokens":200,"messages":[{"content":"You can run Python: write a ```python block and you will be shown what it prints. When you are sure, write \"Final answer:\" and the answer.\n\n一盒有 6 支笔，7 盒有几支？","role":"user"}],"model":"toy-agent"}');
INSERT INTO "requests" VALUES('0dd02b54ec35b03707676fec','{"max_tokens":200,"messages":[{"content":"Your supervisor''s plan:\nThink.\n\nThe task:\nWhere is the Louvre?","role":"user"}],"model":"toy-supervisor","reasoning_effort":"low","seed":11}');
INSERT INTO "requests" VALUES('20d19ad320ad9aafcb5e9d90','{"max_tokens":200,"messages":[{"content":"Write a short plan for a worker who must do this task. Do not do it yet.\n\n一盒有 6 支笔，7 盒有几支？","role":"user"}],"model":"toy-supervisor","reasoning_effort":"low","seed":11}');
INSERT INTO "requests" VALUES('671af12f6b4eaf073dcdc6c0','{"max_tokens":200,"messages":[{"content":"Worker 1 reports:\nstop\n\nWorker 2 reports:\nstop\n\nWeigh these reports, then do the task yourself.\n\nSpell \"pots\" backwards.","role":"user"}],"model":"toy-supervisor","reasoning_effort":"low","seed":11}');
INSERT INTO "requests" VALUES('7601fea30e2e032751814560','{"max_tokens":4000,"messages":[{"content":"一盒有 6 支笔，7 盒有几支？","role":"user"}],"model":"toy-streamed","stream":true,"stream_options":{"include_usage":true}}');
INSERT INTO "requests" VALUES('1eaef5fa0852a30167f4fbda','{"max_tokens":200,"messages":[{"content":"Ticket ff63. 一盒有 6 支笔，7 盒有几支？","role":"user"}],"model":"toy-own"}');
INSERT INTO "requests" VALUES('d3122cc28699b9767dc4beef','{"max_tokens":200,"messages":[{"content":"一盒有 6 支笔，7 盒有几支？","role":"user"},{"content":"答案：41","role":"assistant"},{"content":"Check your answer and correct any mistake. Then give the complete answer again, in the form asked for.","role":"user"}],"model":"toy-workflow"}');
INSERT INTO "requests" VALUES('01eeab1b2546f55f0efe2e98','{"max_tokens":200,"messages":[{"content":"请简短回答。","role":"system"},{"content":"一盒有 6 支笔，7 盒有几支？","role":"user"}],"model":"toy-retry","temperature":0.7}');
INSERT INTO "requests" VALUES('4146fb20184db87d7f588638','{"max_tokens":200,"messages":[{"content":"Worker 1 reports:\nIn Paris.\n\nWorker 2 reports:\nIn Paris.\n\nWeigh these reports, then do the task yourself.\n\nWhere is the Louvre?","role":"user"}],"model":"toy-supervisor","reasoning_effort":"low","seed":11}');
INSERT INTO "requests" VALUES('8d412d15ad255204c59ff323','{"max_tokens":200,"messages":[{"content":"You can run Python: write a ```python block and you will be shown what it prints. When you are sure, write \"Final answer:\" and the answer.\n\n一盒有 6 支笔，7 盒有几支？","role":"user"},{"content":"```python\nprint(6 * 7)\n```","role":"assistant"},{"content":"It printed:\n42\n\n\nRun more code, or give the complete final answer in the form asked for.","role":"user"}],"model":"toy-agent"}');
INSERT INTO "requests" VALUES('48d15029b6d2182d357a514d','{"max_tokens":200,"messages":[{"content":"Your supervisor''s plan:\nThink.\n\nThe task:\n一盒有 6 支笔，7 盒有几支？","role":"user"}],"model":"toy-supervisor","reasoning_effort":"low","seed":11}');
INSERT INTO "requests" VALUES('3671703653e4b594675301cf','{"max_tokens":200,"messages":[{"content":"You can run Python: write a ```python block and you will be shown what it prints. When you are sure, write \"Final answer:\" and the answer.\n\nWhich is even?\nA. 3\nB. 4","role":"user"}],"model":"toy-agent"}');
INSERT INTO "requests" VALUES('c403dcacbe6644106d3893db','{"max_tokens":200,"messages":[{"content":"Write a short plan for a worker who must do this task. Do not do it yet.\n\nWhich is even?\nA. 3\nB. 4","role":"user"}],"model":"toy-supervisor","reasoning_effort":"low","seed":11}');
INSERT INTO "requests" VALUES('907e315cb529c97884b52023','{"max_tokens":4000,"messages":[{"content":"Which is even?\nA. 3\nB. 4","role":"user"}],"model":"toy-streamed","stream":true,"stream_options":{"include_usage":true}}');
INSERT INTO "requests" VALUES('42cc734db9779ec165b1f992','{"max_tokens":200,"messages":[{"content":"请简短回答。","role":"system"},{"content":"一盒有 6 支笔，7 盒有几支？","role":"user"},{"content":"答案：41","role":"assistant"},{"content":"That answer is not correct. Try again, and give the complete answer.","role":"user"}],"model":"toy-retry","temperature":0.7}');
INSERT INTO "requests" VALUES('4c97eddfb6a55ac05267f9f8','{"max_tokens":200,"messages":[{"content":"Ticket d1d2. Which is even?\nA. 3\nB. 4","role":"user"}],"model":"toy-own"}');
INSERT INTO "requests" VALUES('e61f7f477e39ebce1bf03ca9','{"max_tokens":200,"messages":[{"content":"请简短回答。","role":"system"},{"content":"Which is even?\nA. 3\nB. 4","role":"user"}],"model":"toy-retry","temperature":0.7}');
INSERT INTO "requests" VALUES('8a2fd542c2ed50b21877b325','{"max_tokens":200,"messages":[{"content":"Which is even?\nA. 3\nB. 4","role":"user"}],"model":"toy-workflow"}');
INSERT INTO "requests" VALUES('a64de9bac11958c8500831cd','{"max_tokens":200,"messages":[{"content":"Worker 1 reports:\n答案：42\n\nWorker 2 reports:\n答案：42\n\nWeigh these reports, then do the task yourself.\n\n一盒有 6 支笔，7 盒有几支？","role":"user"}],"model":"toy-supervisor","reasoning_effort":"low","seed":11}');
INSERT INTO "requests" VALUES('f4d24e7c7c9c63d53c2b1937','{"max_tokens":200,"messages":[{"content":"Write a short plan for a worker who must do this task. Do not do it yet.\n\nWrite double(x).","role":"user"}],"model":"toy-supervisor","reasoning_effort":"low","seed":11}');
INSERT INTO "requests" VALUES('f2228140ddee59a87ea11fe0','{"max_tokens":200,"messages":[{"content":"Your supervisor''s plan:\nThink.\n\nThe task:\nWhich is even?\nA. 3\nB. 4","role":"user"}],"model":"toy-supervisor","reasoning_effort":"low","seed":11}');
INSERT INTO "requests" VALUES('a523aeb4dff1130f79042f5f','{"max_tokens":200,"messages":[{"content":"Ticket 34d7. Write double(x).","role":"user"}],"model":"toy-own"}');
INSERT INTO "requests" VALUES('455716f9c3785b7801eac528','{"max_tokens":4000,"messages":[{"content":"Write double(x).","role":"user"}],"model":"toy-streamed","stream":true,"stream_options":{"include_usage":true}}');
INSERT INTO "requests" VALUES('2d67572602d5b676ec42b485','{"max_tokens":200,"messages":[{"content":"请简短回答。","role":"system"},{"content":"Write double(x).","role":"user"}],"model":"toy-retry","temperature":0.7}');
INSERT INTO "requests" VALUES('359eeaa2d07c025fb5acb1c8','{"max_tokens":200,"messages":[{"content":"Write double(x).","role":"user"}],"model":"toy-workflow"}');
INSERT INTO "requests" VALUES('7cb3fa51ea15ff483fb37ec0','{"max_tokens":200,"messages":[{"content":"Which is even?\nA. 3\nB. 4","role":"user"},{"content":"Answer: A","role":"assistant"},{"content":"Check your answer and correct any mistake. Then give the complete answer again, in the form asked for.","role":"user"}],"model":"toy-workflow"}');
INSERT INTO "requests" VALUES('852c87ceb1b6b0847e606cf1','{"max_tokens":200,"messages":[{"content":"You can run Python: write a ```python block and you will be shown what it prints. When you are sure, write \"Final answer:\" and the answer.\n\nWrite double(x).","role":"user"}],"model":"toy-agent"}');
INSERT INTO "requests" VALUES('323f30c1d33bd8b542257994','{"max_tokens":200,"messages":[{"content":"Your supervisor''s plan:\nThink.\n\nThe task:\nWrite double(x).","role":"user"}],"model":"toy-supervisor","reasoning_effort":"low","seed":11}');
INSERT INTO "requests" VALUES('3ef29e1a3b33cd1c2d4257c6','{"max_tokens":200,"messages":[{"content":"Worker 1 reports:\nAnswer: B\n\nWorker 2 reports:\nAnswer: B\n\nWeigh these reports, then do the task yourself.\n\nWhich is even?\nA. 3\nB. 4","role":"user"}],"model":"toy-supervisor","reasoning_effort":"low","seed":11}');
INSERT INTO "requests" VALUES('74fe322022edc5bf830a6fe4','{"max_tokens":200,"messages":[{"content":"Ticket 9fbd. Halve 5, please.","role":"user"}],"model":"toy-own"}');
INSERT INTO "requests" VALUES('41a4df94af58909409912c3f','{"max_tokens":200,"messages":[{"content":"请简短回答。","role":"system"},{"content":"Write double(x).","role":"user"},{"content":"```python\ndef double(x):\n    return x\n```","role":"assistant"},{"content":"The code failed a test. Try again, and give the complete answer.","role":"user"}],"model":"toy-retry","temperature":0.7}');
INSERT INTO "requests" VALUES('5fbe7f4e291a832bee2f135e','{"max_tokens":200,"messages":[{"content":"Write double(x).","role":"user"},{"content":"```python\ndef double(x):\n    return x\n```","role":"assistant"},{"content":"Check your answer and correct any mistake. Then give the complete answer again, in the form asked for.","role":"user"}],"model":"toy-workflow"}');
INSERT INTO "requests" VALUES('aec0ea515068360b22749dd4','{"max_tokens":4000,"messages":[{"content":"Halve 5, please.","role":"user"}],"model":"toy-streamed","stream":true,"stream_options":{"include_usage":true}}');
INSERT INTO "requests" VALUES('7cd92ac734f1c5ef82a0e0b3','{"max_tokens":200,"messages":[{"content":"请简短回答。","role":"system"},{"content":"Halve 5, please.","role":"user"}],"model":"toy-retry","temperature":0.7}');
INSERT INTO "requests" VALUES('dd867c9ff084c3e3ddb22075','{"max_tokens":200,"messages":[{"content":"Halve 5, please.","role":"user"}],"model":"toy-workflow"}');
INSERT INTO "requests" VALUES('641869ee9a3e8e2f8652450b','{"max_tokens":200,"messages":[{"content":"Worker 1 reports:\n```python\ndef double(x):\n    return 2 * x\n```\n\nWorker 2 reports:\n```python\ndef double(x):\n    return 2 * x\n```\n\nWeigh these reports, then do the task yourself.\n\nWrite double(x).","role":"user"}],"model":"toy-supervisor","reasoning_effort":"low","seed":11}');
INSERT INTO "requests" VALUES('87e67c96a08f06393574c40b','{"max_tokens":200,"messages":[{"content":"You can run Python: write a ```python block and you will be shown what it prints. When you are sure, write \"Final answer:\" and the answer.\n\nHalve 5, please.","role":"user"}],"model":"toy-agent"}');
INSERT INTO "requests" VALUES('44bf3b64b98a6d4aae2a4f47','{"max_tokens":200,"messages":[{"content":"Write a short plan for a worker who must do this task. Do not do it yet.\n\nHalve 5, please.","role":"user"}],"model":"toy-supervisor","reasoning_effort":"low","seed":11}');
INSERT INTO "requests" VALUES('59497b1a7c73c5b09b4e748a','{"max_tokens":200,"messages":[{"content":"Halve 5, please.","role":"user"},{"content":"Answer: 2","role":"assistant"},{"content":"Check your answer and correct any mistake. Then give the complete answer again, in the form asked for.","role":"user"}],"model":"toy-workflow"}');
INSERT INTO "requests" VALUES('b19c6fa11b6eec9d579d693b','{"max_tokens":200,"messages":[{"content":"You can run Python: write a ```python block and you will be shown what it prints. When you are sure, write \"Final answer:\" and the answer.\n\nHalve 5, please.","role":"user"},{"content":"```python\nprint(5 / 2)\n```","role":"assistant"},{"content":"It printed:\n2.5\n\n\nRun more code, or give the complete final answer in the form asked for.","role":"user"}],"model":"toy-agent"}');
INSERT INTO "requests" VALUES('bb6418ed3cbf337d68981057','{"max_tokens":200,"messages":[{"content":"Your supervisor''s plan:\nThink.\n\nThe task:\nHalve 5, please.","role":"user"}],"model":"toy-supervisor","reasoning_effort":"low","seed":11}');
INSERT INTO "requests" VALUES('fb39a6b8a3e53b5fe153c0bd','{"max_tokens":200,"messages":[{"content":"Ticket d9f3. Spell \"pots\" backwards.","role":"user"}],"model":"toy-own"}');
INSERT INTO "requests" VALUES('42434fc555d6e87193869b30','{"max_tokens":200,"messages":[{"content":"Worker 1 reports:\nAnswer: 2.5\n\nWorker 2 reports:\nAnswer: 2.5\n\nWeigh these reports, then do the task yourself.\n\nHalve 5, please.","role":"user"}],"model":"toy-supervisor","reasoning_effort":"low","seed":11}');
INSERT INTO "requests" VALUES('4396bf1618c28ae5275f6130','{"max_tokens":200,"messages":[{"content":"Ticket 682f. Where is the Louvre?","role":"user"}],"model":"toy-own"}');
INSERT INTO "requests" VALUES('fdc125bfdbf1a47f6c2735f3','{"max_tokens":200,"messages":[{"content":"Ticket ae7b. 一盒有 6 支笔，7 盒有几支？","role":"user"}],"model":"toy-own"}');
INSERT INTO "requests" VALUES('0cb1853f800d2aa3e59873fc','{"max_tokens":200,"messages":[{"content":"Ticket d715. Which is even?\nA. 3\nB. 4","role":"user"}],"model":"toy-own"}');
INSERT INTO "requests" VALUES('31a6defe951307f509563aa1','{"max_tokens":200,"messages":[{"content":"Ticket d535. Write double(x).","role":"user"}],"model":"toy-own"}');
INSERT INTO "requests" VALUES('35347bf819cd6fbd83dbba42','{"max_tokens":200,"messages":[{"content":"请简短回答。","role":"system"},{"content":"Which is even?\nA. 3\nB. 4","role":"user"},{"content":"It is","role":"assistant"},{"content":"The reply was cut off. Answer more briefly. Try again, and give the complete answer.","role":"user"}],"model":"toy-retry","temperature":0.7}');
INSERT INTO "requests" VALUES('8bb1aa6a9a84c0f3125e9f03','{"max_tokens":200,"messages":[{"content":"Ticket db0d. Halve 5, please.","role":"user"}],"model":"toy-own"}');
CREATE TABLE setups (id INTEGER PRIMARY KEY, name TEXT, settings TEXT, list_price_input REAL, list_price_output REAL);
INSERT INTO "setups" VALUES(1,'streamed','{"deadline_s": 1800.0, "extra": {}, "max_tokens": 4000, "model": "toy-streamed", "stream": true, "url": "http://127.0.0.1:8080/v1"}',NULL,NULL);
INSERT INTO "setups" VALUES(2,'重试','{"deadline_s": 1800.0, "extra": {}, "max_tokens": 200, "model": "toy-retry", "stream": false, "system": "请简短回答。", "temperature": 0.7, "url": "http://127.0.0.1:8080/v1"}',NULL,NULL);
INSERT INTO "setups" VALUES(3,'reported','{"deadline_s": 1800.0, "extra": {}, "max_tokens": 200, "model": "toy-workflow", "stream": false, "url": "http://127.0.0.1:8080/v1"}',NULL,NULL);
INSERT INTO "setups" VALUES(4,'agent','{"deadline_s": 1800.0, "extra": {}, "max_tokens": 200, "model": "toy-agent", "stream": false, "url": "http://127.0.0.1:8080/v1"}',NULL,NULL);
INSERT INTO "setups" VALUES(5,'supervisor','{"deadline_s": 1800.0, "extra": {"reasoning_effort": "low", "seed": 11}, "max_tokens": 200, "model": "toy-supervisor", "stream": false, "url": "http://127.0.0.1:8080/v1"}',NULL,NULL);
INSERT INTO "setups" VALUES(6,'own','{"deadline_s": 1800.0, "extra": {}, "max_tokens": 200, "model": "toy-own", "stream": false, "url": "http://127.0.0.1:8080/v1"}',NULL,NULL);
CREATE TABLE tasks (id INTEGER PRIMARY KEY, identity TEXT, benchmark TEXT, task_id TEXT);
INSERT INTO "tasks" VALUES(1,'131ac06f44de64c7c119f409.0','sums','7');
INSERT INTO "tasks" VALUES(2,'be115b492b1a6c0f0b9721c5.0','sums','3.10');
INSERT INTO "tasks" VALUES(3,'fb3282c7f89ec01da538e081.0','sums','double');
INSERT INTO "tasks" VALUES(4,'f9e4df7ab38c9e7ea405730e.0','words','007');
INSERT INTO "tasks" VALUES(5,'55f4c0a3769b94149a2fe794.0','words','3.10');
INSERT INTO "tasks" VALUES(6,'3f89830a5717458a1e435b3a.0','places','1');
CREATE TABLE tools (setup INTEGER, task INTEGER, trial INTEGER, step TEXT, seconds REAL, result TEXT);
INSERT INTO "tools" VALUES(6,4,0,'e7ce1d22ea7ca1d599ec5810.0',2.14920000871643424034e-05,'"c712"');
INSERT INTO "tools" VALUES(6,6,0,'e7ce1d22ea7ca1d599ec5810.0',1.29190000279777450487e-05,'"caf0"');
INSERT INTO "tools" VALUES(6,1,0,'e7ce1d22ea7ca1d599ec5810.0',2.41069999447063310071e-05,'"ff63"');
INSERT INTO "tools" VALUES(4,1,0,'b96799e7059899feb5038d9f.0',5.53947200000948214437e-03,'"42\n"');
INSERT INTO "tools" VALUES(6,2,0,'e7ce1d22ea7ca1d599ec5810.0',2.78709999292914289981e-05,'"d1d2"');
INSERT INTO "tools" VALUES(6,3,0,'e7ce1d22ea7ca1d599ec5810.0',1.41609998536296188831e-05,'"34d7"');
INSERT INTO "tools" VALUES(6,5,0,'e7ce1d22ea7ca1d599ec5810.0',2.00800000129675026983e-05,'"9fbd"');
INSERT INTO "tools" VALUES(4,5,0,'9b807d1bb677201ef6e9dd41.0',5.71949699997276184149e-03,'"2.5\n"');
INSERT INTO "tools" VALUES(6,4,1,'e7ce1d22ea7ca1d599ec5810.0',1.28100000438280403614e-05,'"d9f3"');
INSERT INTO "tools" VALUES(6,6,1,'e7ce1d22ea7ca1d599ec5810.0',1.86979998488823184743e-05,'"682f"');
INSERT INTO "tools" VALUES(6,1,1,'e7ce1d22ea7ca1d599ec5810.0',7.92199989518849179148e-06,'"ae7b"');
INSERT INTO "tools" VALUES(4,1,1,'b96799e7059899feb5038d9f.0',5.64904699990620429161e-03,'"42\n"');
INSERT INTO "tools" VALUES(6,2,1,'e7ce1d22ea7ca1d599ec5810.0',2.02600001557584619149e-05,'"d715"');
INSERT INTO "tools" VALUES(6,3,1,'e7ce1d22ea7ca1d599ec5810.0',2.11610001770168310031e-05,'"d535"');
INSERT INTO "tools" VALUES(6,5,1,'e7ce1d22ea7ca1d599ec5810.0',1.99999999495048541575e-05,'"db0d"');
INSERT INTO "tools" VALUES(4,5,1,'9b807d1bb677201ef6e9dd41.0',4.92185899997821252327e-03,'"2.5\n"');
CREATE TABLE trials (
    setup INTEGER, task INTEGER, trial INTEGER, strategy TEXT, grader TEXT, passed INTEGER,
    attempts TEXT, -- JSON: [outcome, latency_s, call ids, finish reason, answer] for each attempt
    UNIQUE (setup, task, trial)
);
INSERT INTO "trials" VALUES(4,4,0,'6095ae0a2404b4d980cd69df','f52233ed2c834836b45ec57e',1,'[["passed", 0.02361870300001101, [4], "stop", "stop"]]');
INSERT INTO "trials" VALUES(1,4,0,'f2b207002f3e996a2a076d2f','f52233ed2c834836b45ec57e',1,'[["passed", 0.044722221000029094, [1], "stop", "stop"]]');
INSERT INTO "trials" VALUES(2,6,0,'9d28467a488cfad23d623073','9634169d51c8044e131b6301',1,'[["passed", 0.02126007399988339, [7], "stop", "In Paris."]]');
INSERT INTO "trials" VALUES(2,4,0,'9d28467a488cfad23d623073','f52233ed2c834836b45ec57e',0,'[["wrong", 0.02460513500000161, [2], "stop", "spot"], ["wrong", 0.02106734900007723, [8], "stop", "spot"]]');
INSERT INTO "trials" VALUES(3,4,0,'56158a519a53341190dda807','f52233ed2c834836b45ec57e',0,'[["refused", 0.04607025099994644, [3, 10], "content_filter", ""]]');
INSERT INTO "trials" VALUES(4,6,0,'6095ae0a2404b4d980cd69df','9634169d51c8044e131b6301',1,'[["passed", 0.02159571400011373, [11], "stop", "In Paris."]]');
INSERT INTO "trials" VALUES(6,4,0,'9907c610b19354f7dd52d11c','f52233ed2c834836b45ec57e',1,'[["passed", 0.021592097000166177, [6, 15], "stop", "stop"]]');
INSERT INTO "trials" VALUES(6,6,0,'9907c610b19354f7dd52d11c','9634169d51c8044e131b6301',0,'[["wrong", 0.022292831000186197, [16, 17], "stop", "in paris"]]');
INSERT INTO "trials" VALUES(3,6,0,'56158a519a53341190dda807','9634169d51c8044e131b6301',1,'[["passed", 0.04439841999987948, [9, 19], "stop", "In Paris."]]');
INSERT INTO "trials" VALUES(1,6,0,'f2b207002f3e996a2a076d2f','9634169d51c8044e131b6301',0,'[["wrong", 0.04288433600004282, [18], "stop", "in paris"]]');
INSERT INTO "trials" VALUES(5,4,0,'1145ee8c9d129df641e48e1a','f52233ed2c834836b45ec57e',1,'[["passed", 0.0656577790002757, [5, 13, 14, 25], "stop", "stop"]]');
INSERT INTO "trials" VALUES(6,1,0,'9907c610b19354f7dd52d11c','dd2409bd40ede6483c4d05e3',1,'[["passed", 0.021441066999841496, [27, 28], "stop", "\u7b54\u6848\uff1a42"]]');
INSERT INTO "trials" VALUES(1,1,0,'f2b207002f3e996a2a076d2f','dd2409bd40ede6483c4d05e3',1,'[["passed", 0.05554743899983805, [26], "stop", "\u7b54\u6848\uff1a42"]]');
INSERT INTO "trials" VALUES(3,1,0,'56158a519a53341190dda807','dd2409bd40ede6483c4d05e3',1,'[["passed", 0.052666470999838566, [20, 29], "stop", "\u7b54\u6848\uff1a42"]]');
INSERT INTO "trials" VALUES(5,6,0,'1145ee8c9d129df641e48e1a','9634169d51c8044e131b6301',1,'[["passed", 0.06492179299971212, [12, 22, 23, 31], "stop", "In Paris."]]');
INSERT INTO "trials" VALUES(4,1,0,'6095ae0a2404b4d980cd69df','dd2409bd40ede6483c4d05e3',1,'[["passed", 0.05003184199995303, [21, 32], "stop", "\u7b54\u6848\uff1a42"]]');
INSERT INTO "trials" VALUES(4,2,0,'6095ae0a2404b4d980cd69df','46635d35cb1f94ac6d0f5136',0,'[["refused", 0.02095819499982099, [35], "refusal", ""]]');
INSERT INTO "trials" VALUES(2,1,0,'9d28467a488cfad23d623073','dd2409bd40ede6483c4d05e3',1,'[["wrong", 0.03121361200010142, [30], "stop", "\u7b54\u6848\uff1a41"], ["passed", 0.025681140999950003, [38], "stop", "\u7b54\u6848\uff1a42"]]');
INSERT INTO "trials" VALUES(1,2,0,'f2b207002f3e996a2a076d2f','46635d35cb1f94ac6d0f5136',1,'[["passed", 0.04176078799991956, [37], "stop", "Answer: B"]]');
INSERT INTO "trials" VALUES(2,2,0,'9d28467a488cfad23d623073','46635d35cb1f94ac6d0f5136',1,'[["passed", 0.02172477799990702, [41], "stop", "Answer: B"]]');
INSERT INTO "trials" VALUES(6,2,0,'9907c610b19354f7dd52d11c','46635d35cb1f94ac6d0f5136',1,'[["passed", 0.021765837999964788, [39, 40], "stop", "Answer: B"]]');
INSERT INTO "trials" VALUES(5,1,0,'1145ee8c9d129df641e48e1a','dd2409bd40ede6483c4d05e3',1,'[["passed", 0.0662719270001162, [24, 33, 34, 43], "stop", "\u7b54\u6848\uff1a42"]]');
INSERT INTO "trials" VALUES(6,3,0,'9907c610b19354f7dd52d11c','ddb50295c77938838cee6360',1,'[["passed", 0.02140380399987407, [47, 48], "stop", "```python\ndef double(x):\n    return 2 * x\n```"]]');
INSERT INTO "trials" VALUES(3,2,0,'56158a519a53341190dda807','46635d35cb1f94ac6d0f5136',1,'[["passed", 0.042581425999969724, [42, 52], "stop", "Answer: B"]]');
INSERT INTO "trials" VALUES(1,3,0,'f2b207002f3e996a2a076d2f','ddb50295c77938838cee6360',1,'[["passed", 0.04259356400007164, [49], "stop", "```python\ndef double(x):\n    return 2 * x\n```"]]');
INSERT INTO "trials" VALUES(4,3,0,'6095ae0a2404b4d980cd69df','ddb50295c77938838cee6360',1,'[["passed", 0.02131093499997405, [53], "stop", "Final answer:\n```python\ndef double(x):\n    return 2 * x\n```"]]');
INSERT INTO "trials" VALUES(5,2,0,'1145ee8c9d129df641e48e1a','46635d35cb1f94ac6d0f5136',0,'[["wrong", 0.06886277800003882, [36, 45, 46, 56], "stop", "Answer: A"]]');
INSERT INTO "trials" VALUES(6,5,0,'9907c610b19354f7dd52d11c','cae1da6c43590923a3d0d24e',1,'[["passed", 0.021185607000006712, [57, 58], "stop", "Answer: 2.5"]]');
INSERT INTO "trials" VALUES(2,3,0,'9d28467a488cfad23d623073','ddb50295c77938838cee6360',1,'[["wrong", 0.020896517999972275, [50], "stop", "```python\ndef double(x):\n    return x\n```"], ["passed", 0.021210935999988578, [59], "stop", "```python\ndef double(x):\n    return 2 * x\n```"]]');
INSERT INTO "trials" VALUES(5,3,0,'1145ee8c9d129df641e48e1a','ddb50295c77938838cee6360',1,'[["passed", 0.06436011300024802, [44, 54, 55, 64], "stop", "```python\ndef double(x):\n    return 2 * x\n```"]]');
INSERT INTO "trials" VALUES(1,5,0,'f2b207002f3e996a2a076d2f','cae1da6c43590923a3d0d24e',1,'[["passed", 0.042469873000072766, [61], "stop", "Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. Let me see. \nAnswer: 2.5"]]');
INSERT INTO "trials" VALUES(3,5,0,'56158a519a53341190dda807','cae1da6c43590923a3d0d24e',1,'[["passed", 0.04300433599973985, [63, 68], "stop", "Answer: 2.5"]]');
INSERT INTO "trials" VALUES(4,4,1,'6095ae0a2404b4d980cd69df','f52233ed2c834836b45ec57e',1,'[["passed", 0.022296640999911688, [70], "stop", "stop"]]');
INSERT INTO "trials" VALUES(4,5,0,'6095ae0a2404b4d980cd69df','cae1da6c43590923a3d0d24e',1,'[["passed", 0.049876229000119565, [65, 71], "stop", "Answer: 2.5"]]');
INSERT INTO "trials" VALUES(2,4,1,'9d28467a488cfad23d623073','f52233ed2c834836b45ec57e',1,'[["wrong", 0.024584242999935668, [67], "stop", "spot"], ["passed", 0.021693971000104284, [74], "stop", "stop"]]');
INSERT INTO "trials" VALUES(3,4,1,'56158a519a53341190dda807','f52233ed2c834836b45ec57e',1,'[["passed", 0.04279255700021167, [69, 76], "stop", "stop"]]');
INSERT INTO "trials" VALUES(3,3,0,'56158a519a53341190dda807','ddb50295c77938838cee6360',1,'[["passed", 0.04302420099998017, [51, 60], "stop", "```python\ndef double(x):\n    return 2 * x\n```"]]');
INSERT INTO "trials" VALUES(5,5,0,'1145ee8c9d129df641e48e1a','cae1da6c43590923a3d0d24e',1,'[["passed", 0.06860129599999709, [66, 72, 73, 80], "stop", "Answer: 2.5"]]');
INSERT INTO "trials" VALUES(1,4,1,'f2b207002f3e996a2a076d2f','f52233ed2c834836b45ec57e',1,'[["passed", 0.042787921000126516, [77], "stop", "stop"]]');
INSERT INTO "trials" VALUES(6,4,1,'9907c610b19354f7dd52d11c','f52233ed2c834836b45ec57e',1,'[["passed", 0.023206073999972432, [78, 79], "stop", "stop"]]');
INSERT INTO "trials" VALUES(4,6,1,'6095ae0a2404b4d980cd69df','9634169d51c8044e131b6301',1,'[["passed", 0.021623024000064106, [82], "stop", "In Paris."]]');
INSERT INTO "trials" VALUES(2,6,1,'9d28467a488cfad23d623073','9634169d51c8044e131b6301',1,'[["passed", 0.021471632000157115, [87], "stop", "In Paris."]]');
INSERT INTO "trials" VALUES(1,6,1,'f2b207002f3e996a2a076d2f','9634169d51c8044e131b6301',1,'[["passed", 0.04167570499998874, [86], "stop", "In Paris."]]');
INSERT INTO "trials" VALUES(5,4,1,'1145ee8c9d129df641e48e1a','f52233ed2c834836b45ec57e',1,'[["passed", 0.06442954199974338, [75, 83, 84, 91], "stop", "stop"]]');
INSERT INTO "trials" VALUES(6,6,1,'9907c610b19354f7dd52d11c','9634169d51c8044e131b6301',1,'[["passed", 0.021599262999870916, [88, 89], "stop", "In Paris."]]');
INSERT INTO "trials" VALUES(3,6,1,'56158a519a53341190dda807','9634169d51c8044e131b6301',0,'[["wrong", 0.04332394600010048, [81, 90], "stop", "in paris"]]');
INSERT INTO "trials" VALUES(6,1,1,'9907c610b19354f7dd52d11c','dd2409bd40ede6483c4d05e3',1,'[["passed", 0.021816834999981438, [96, 97], "stop", "\u7b54\u6848\uff1a42"]]');
INSERT INTO "trials" VALUES(2,1,1,'9d28467a488cfad23d623073','dd2409bd40ede6483c4d05e3',1,'[["passed", 0.021493008999868835, [99], "stop", "\u7b54\u6848\uff1a42"]]');
INSERT INTO "trials" VALUES(1,1,1,'f2b207002f3e996a2a076d2f','dd2409bd40ede6483c4d05e3',1,'[["passed", 0.04341722599997411, [98], "stop", "\u7b54\u6848\uff1a42"]]');
INSERT INTO "trials" VALUES(5,6,1,'1145ee8c9d129df641e48e1a','9634169d51c8044e131b6301',1,'[["passed", 0.06530836299998555, [85, 93, 94, 103], "stop", "In Paris."]]');
INSERT INTO "trials" VALUES(4,1,1,'6095ae0a2404b4d980cd69df','dd2409bd40ede6483c4d05e3',1,'[["passed", 0.048297532999868054, [92, 104], "stop", "\u7b54\u6848\uff1a42"]]');
INSERT INTO "trials" VALUES(6,2,1,'9907c610b19354f7dd52d11c','46635d35cb1f94ac6d0f5136',1,'[["passed", 0.021484115000248494, [106, 107], "stop", "Answer: B"]]');
INSERT INTO "trials" VALUES(3,1,1,'56158a519a53341190dda807','dd2409bd40ede6483c4d05e3',1,'[["passed", 0.042352106000180356, [100, 108], "stop", "\u7b54\u6848\uff1a42"]]');
INSERT INTO "trials" VALUES(5,1,1,'1145ee8c9d129df641e48e1a','dd2409bd40ede6483c4d05e3',1,'[["passed", 0.0646374460000061, [95, 101, 102, 110], "stop", "\u7b54\u6848\uff1a42"]]');
INSERT INTO "trials" VALUES(1,2,1,'f2b207002f3e996a2a076d2f','46635d35cb1f94ac6d0f5136',0,'[["truncated", 0.042699567999989085, [109], "length", "Let me"]]');
INSERT INTO "trials" VALUES(4,2,1,'6095ae0a2404b4d980cd69df','46635d35cb1f94ac6d0f5136',1,'[["passed", 0.021346248000099877, [115], "stop", "Answer: B"]]');
INSERT INTO "trials" VALUES(2,2,1,'9d28467a488cfad23d623073','46635d35cb1f94ac6d0f5136',1,'[["truncated", 0.0209256070002084, [111], "length", "It is"], ["passed", 0.02181446200006576, [119], "stop", "Answer: B"]]');
INSERT INTO "trials" VALUES(6,3,1,'9907c610b19354f7dd52d11c','ddb50295c77938838cee6360',1,'[["passed", 0.021511286000077234, [117, 118], "stop", "```python\ndef double(x):\n    return 2 * x\n```"]]');
INSERT INTO "trials" VALUES(2,3,1,'9d28467a488cfad23d623073','ddb50295c77938838cee6360',1,'[["passed", 0.021624046000169983, [120], "stop", "```python\ndef double(x):\n    return 2 * x\n```"]]');
INSERT INTO "trials" VALUES(1,3,1,'f2b207002f3e996a2a076d2f','ddb50295c77938838cee6360',1,'[["passed", 0.04381142800002635, [116], "stop", "```python\ndef double(x):\n    return 2 * x\n```"]]');
INSERT INTO "trials" VALUES(3,2,1,'56158a519a53341190dda807','46635d35cb1f94ac6d0f5136',1,'[["passed", 0.044057361999875866, [112, 121], "stop", "Answer: B"]]');
INSERT INTO "trials" VALUES(5,2,1,'1145ee8c9d129df641e48e1a','46635d35cb1f94ac6d0f5136',0,'[["wrong", 0.06455598899992765, [105, 113, 114, 122], "stop", "Answer: A"]]');
INSERT INTO "trials" VALUES(4,3,1,'6095ae0a2404b4d980cd69df','ddb50295c77938838cee6360',0,'[["wrong", 0.022044798000024457, [124], "stop", "Final answer:\n```python\ndef double(x):\n    return x\n```"]]');
INSERT INTO "trials" VALUES(2,5,1,'9d28467a488cfad23d623073','cae1da6c43590923a3d0d24e',1,'[["passed", 0.02153872200005935, [127], "stop", "Answer: 2.5"]]');
INSERT INTO "trials" VALUES(1,5,1,'f2b207002f3e996a2a076d2f','cae1da6c43590923a3d0d24e',1,'[["passed", 0.04270184100005281, [126], "stop", "Answer: 2.5"]]');
INSERT INTO "trials" VALUES(3,3,1,'56158a519a53341190dda807','ddb50295c77938838cee6360',1,'[["passed", 0.043375339000021995, [123, 130], "stop", "```python\ndef double(x):\n    return 2 * x\n```"]]');
INSERT INTO "trials" VALUES(3,5,1,'56158a519a53341190dda807','cae1da6c43590923a3d0d24e',1,'[["passed", 0.04324749099987457, [128, 134], "stop", "Answer: 2.5"]]');
INSERT INTO "trials" VALUES(4,5,1,'6095ae0a2404b4d980cd69df','cae1da6c43590923a3d0d24e',1,'[["passed", 0.04792024499988656, [129, 137], "stop", "Answer: 2.5"]]');
INSERT INTO "trials" VALUES(6,5,1,'9907c610b19354f7dd52d11c','cae1da6c43590923a3d0d24e',0,'[["wrong", 0.0218337909998354, [135, 136], "stop", "Answer: 2"]]');
INSERT INTO "trials" VALUES(5,5,1,'1145ee8c9d129df641e48e1a','cae1da6c43590923a3d0d24e',1,'[["passed", 0.06387914199990519, [131, 138, 139, 141], "stop", "Answer: 2.5"]]');
INSERT INTO "trials" VALUES(5,3,1,'1145ee8c9d129df641e48e1a','ddb50295c77938838cee6360',1,'[["passed", 0.0650760899998204, [125, 132, 133, 140], "stop", "```python\ndef double(x):\n    return 2 * x\n```"]]');
INSERT INTO "trials" VALUES(2,5,0,'9d28467a488cfad23d623073','cae1da6c43590923a3d0d24e',1,'[["passed", 0.02127127600010681, [142], "stop", "Answer: 2.5"]]');
COMMIT;
PRAGMA application_id = 1162036564;
PRAGMA user_version = 1;
